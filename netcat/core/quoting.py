"""The one rule for quoting a token in a text file: it is written bare, or as a JSON string."""

import json
import re
import unicodedata

QUOTED_TOKEN = r'"(?:[^"\\]|\\.)*+"'  # a regular expression, as text so that others can embed it
_QUOTED_TOKEN_PATTERN = re.compile(QUOTED_TOKEN)


def quote_token(text: str, *, force: bool = False) -> str:
    """Return ``text`` as a token that `unquote_token` reads back exactly.

    Text that is empty, starts with a quotation mark, is unprintable or is not in Unicode NFC is always
    quoted. The last two are also escaped to ASCII, because readers normalise their input.

    Args:
        text: The value of the token.
        force: Whether to quote in any case, because ``text`` contains syntax of the file format.

    >>> print(quote_token("open"), quote_token("my file", force=True), quote_token("a\\tb"))
    open "my file" "a\\tb"
    """
    needs_escapes = not (text.isprintable() and unicodedata.is_normalized("NFC", text))
    if force or needs_escapes or not text or text[0] == '"':
        return json.dumps(text, ensure_ascii=needs_escapes)
    return text


def unquote_token(token: str) -> str:
    """Return the value of ``token``, which is the token itself unless it matches `QUOTED_TOKEN`.

    If a quoted token has an escape that JSON does not define, its backslashes are literal.

    >>> print(unquote_token("open"), unquote_token('"caf\\\\u00e9"'), unquote_token('"C:\\\\My files"'))
    open café C:\\My files
    """
    if not token.startswith('"') or not _QUOTED_TOKEN_PATTERN.fullmatch(token):
        return token
    try:
        return json.loads(token, strict=False)
    except ValueError:
        return token[1:-1]
