from pyhighlights_core.cli.main import cli

cli(prog_name="highlights")
