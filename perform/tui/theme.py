"""The colours that Perform starts in."""

from textual.theme import Theme

STAGE = Theme(
    name="stage",
    primary="#8ab4ff",
    secondary="#c9a2ff",
    accent="#ffb86b",
    success="#7ee2a8",
    warning="#f5d76e",
    error="#ff7b8a",
    foreground="#d7dcec",
    background="#12141d",
    surface="#1a1d2a",
    panel="#262b3d",
    dark=True,
    variables={"footer-background": "#1a1d2a", "block-cursor-foreground": "#12141d"},
)
