from pyhighlights_core.errors import InputError


def error_code(result):
    """The code of the InputError that ended a command with the status 2."""
    assert result.exit_code == 2, result.output
    error = result.exception
    while not isinstance(error, InputError):
        error = error.__cause__ or error.__context__
    return error.code
