"""Users' text on its way to a terminal."""


def printable(text: str) -> str:
    """One line, in which control characters and undecodable bytes are spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


