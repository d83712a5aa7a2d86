"""Any text as LaTeX that pdflatex compiles with its default fonts and no package."""

import unicodedata
from functools import cache

from pylatexenc import latexencode

# Many of pylatexenc's replacements need a package or another font encoding. These do not.
_GREEK = "αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ"
_SIGNS = "&%$#_{}\\~^<>ßæÆœŒøØłŁı–—‘’“”−ℓ±≤≥≈≠∼∞√∑∈↦‖"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"

_MATH = {"×": r"\times", "·": r"\cdot", "→": r"\rightarrow", "♯": r"\sharp", "′": "'", "°": r"^\circ"}
_OWN_REPLACEMENTS = (
    {sign: rf"\ensuremath{{{code}}}" for sign, code in _MATH.items()}
    # Braces keep these from joining a ligature, or from being read as an argument of a `\\` before them.
    | {sign: f"{{{sign}}}" for sign in "[]*`'"}
    | {"-": "-{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
)


def escape_latex(text: str) -> str:
    """Return the text as one line of ASCII LaTeX. A character that the fonts lack becomes `[U+XXXX]`."""
    return str(_encoder().unicode_to_latex(" ".join(text.split())))


@cache
def _encoder() -> latexencode.UnicodeToLatexEncoder:
    builtin = latexencode.get_builtin_uni2latex_dict()
    replacements = {code: latex for code, latex in builtin.items() if _needs_no_package(chr(code))}
    replacements |= {ord(sign): latex for sign, latex in _OWN_REPLACEMENTS.items()}
    replacements[0x7F] = _substitute("\x7f")  # pylatexenc would pass this control character through.
    return latexencode.UnicodeToLatexEncoder(
        conversion_rules=[latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, replacements)],
        unknown_char_policy=_substitute,
        unknown_char_warning=False,
    )


def _needs_no_package(character: str) -> bool:
    letter, *accents = list(unicodedata.normalize("NFD", character))
    is_accented = letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS
    return is_accented or character in _GREEK + _SIGNS


def _substitute(character: str) -> str:
    """Spell a character with simpler ones, as ₀ with a subscript 0, or else give its code point."""
    simpler = unicodedata.normalize("NFKC", character)
    if simpler == character:
        return f"{{[}}U+{ord(character):04X}{{]}}"
    latex = str(_encoder().unicode_to_latex(simpler))
    position = unicodedata.decomposition(character).partition(" ")[0]
    command = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}.get(position)
    return f"{command}{{{latex}}}" if command else latex
