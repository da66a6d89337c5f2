"""Highlights Workbench: the page frame, who may get in, and the navigation."""

from pathlib import Path

import streamlit as st

from pages.frame import banner, gate, guard, server

FRAME = Path(__file__).parent / "pages" / "frame"
ICONS = {
    "audit": ":material/fact_check:",
    "train": ":material/model_training:",
    "review": ":material/ink_highlighter:",
    "results": ":material/leaderboard:",
    "evaluate": ":material/rule:",
}


def main() -> None:
    st.set_page_config(page_title="Highlights Workbench", page_icon=FRAME / "icon.svg", layout="wide")
    st.logo(FRAME / "logo.svg", size="medium")
    st.html(FRAME / "style.css")
    script = (FRAME / "clicks.js").read_text(encoding="utf-8")
    st.html(f"<script id='frame-script'>{script}</script>", unsafe_allow_javascript=True)

    pages = [
        st.Page(f"pages/{name}/page.py", title=name.title(), icon=icon, url_path=name, default=name == "audit")
        for name, icon in ICONS.items()
    ]
    refusal = gate.refusal()
    page = st.navigation(pages, position="top" if refusal is None else "hidden")
    if refusal is None:
        banner.render(page.title)
        guard.settle(page.title)
        page.run()
        guard.drawn()
    else:
        gate.render(refusal)


if __name__ == "__main__":
    main()  # Streamlit's AppTest runs this file as a script.
else:
    # `streamlit run` imports it, and serves `app`. Given a function, Streamlit looks no link up in the pages folder.
    server.exit_if_unsafe()
    app = st.App(main, lifespan=server.lifespan, middleware=server.MIDDLEWARE)
