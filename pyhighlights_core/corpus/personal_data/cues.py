"""What the words around a number say that it is."""

import re
from typing import Literal

import regex

Cue = Literal["phone", "card", "account", "other"]

_NUMBER = r"(?:numbers?|num|nos?|nr|n[°º]|id|#)"
_PHONE = (
    r"(?:tele|free|cell)?[pf]h?one[ds]?|tel|ph|mob(?:ile)?|cell|fax|landline|hotline|helpline|whatsapp|call(?:ed|ing)?"
    r"|dial|ring|text|txt|sms|contact|reach (?:me|us|him|her)|(?:my|his|her|our|your|ur|new) (?:number|num|no)"
    r"|t[eé]l[eé]?(?:fon|phone)?[oe]?|handy|m[oó]vil|celular|тел(?:ефон)?"
)
_ACCOUNT = (
    r"accounts?|acct?|a/c|iban|sort code|routing|konto(?:nummer|nr)?|compte|cuenta|conta|conto|rekening(?:nummer)?"
)
_CODES = r"order|invoice|tracking|transaction|serial|isbn|issn|imei|ean|upc|sku|patent|timestamp|doi|pmid"
# These also stand before a phone number by chance, as in "about my booking: 415-555-0132".
_EVERYDAY = (
    r"ticket|(?<!for (?:your )?)ref(?:erence)?|booking|confirmation|receipt|claim|part|item|model|code|version|build"
    r"|(?<!\bin (?:(?:that|this|any|which|either) )?)case|clause|section|id|parcel"
)
_OTHER = f"{_CODES}|{_EVERYDAY}"
_UNSPACED: dict[Cue, str] = {
    "phone": "电话|電話|手机|手機|座机|致电|拨打|热线|传真|联系|聯繫|携帯|전화",
    "card": "卡号|卡號",
    "account": "[账帐帳賬][号號户戶]|口座|계좌",
    "other": "单号|單號|订单|訂單|编号|編號|流水号",
}
_JOINING = rf"(?:[\s:.#=(\"'*_\-]|{_NUMBER}|is|was|ist|est|es|号码|號碼|号|番号|번호|是|为|為|は|는){{0,8}}"
# A few words of the same sentence, as in "call me tonight on".
_FEW_WORDS = r"[^\d\0\[\].!?\n。]{0,24}(?:\b(?:on|at|to|is)|:)"


def _words(spaced: str, cue: Cue) -> str:
    # Not after "[": a placeholder is no cue, so that masking twice is masking once.
    return rf"(?:(?<![a-z\[])(?:{spaced})(?:{_NUMBER})?(?![a-z])|(?:{_UNSPACED[cue]}),?)"


# In order of precedence. Each is matched backwards, from the number.
_BEFORE: list[tuple[Cue, str]] = [
    ("account", _words(_ACCOUNT, "account")),
    ("card", _words(f"card ?{_NUMBER}", "card")),
    ("other", _words(_OTHER, "other")),
    ("phone", rf"{_words(_PHONE, 'phone')}(?:{_FEW_WORDS}|[^\x00-\x7f\d。]{{0,5}})(?: (?:me|us|now|free|back)){{0,2}}"),
    ("account", rf"(?<![a-z\[])(?:{_ACCOUNT})\.? {_NUMBER}\b{_FEW_WORDS}"),
]
_CUES = [(cue, regex.compile(words + _JOINING, regex.IGNORECASE | regex.REVERSE)) for cue, words in _BEFORE]
_CALLED_A_CODE = regex.compile(
    _words(rf"{_CODES}|(?:{_EVERYDAY})\.? ?{_NUMBER}", "other") + _JOINING, regex.IGNORECASE | regex.REVERSE
)
_CUE_AFTER = re.compile(
    r",? (?:is|that'?s) (?:my|our|his|her) (?:new )?(?:(?P<account>(?:bank )?account)|phone|mobile|cell|number)\b",
    re.IGNORECASE,
)
_AMOUNT_BEFORE = re.compile(r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|rmb|inr|rs)\.?) ?\Z", re.IGNORECASE)
_AMOUNT_AFTER = re.compile(
    r" ?(?:%|[$€£¥₹](?! ?[\d\0])|[元円块]|(?:usd|eur|gbp|dollars|euros|pounds|rupees|times|people|points|bytes|km)\b)",
    re.IGNORECASE,
)

# For Arrow: any word that can make a short number personal.
HINT = (
    rf"(?:^|[^a-z])(?:{_PHONE}|{_ACCOUNT})(?:{_NUMBER})?[^a-z]|{_UNSPACED['phone']}|{_UNSPACED['account']}"
    r"|s (?:my|our|his|her) "
)


def cue_before(text: str, start: int) -> Cue | None:
    return next((cue for cue, words in _CUES if words.match(text, 0, start)), None)


def is_called_a_code(text: str, start: int) -> bool:
    """Beyond doubt: after "invoice" or "case no.", but not after "case" alone."""
    return cue_before(text, start) == "other" and bool(_CALLED_A_CODE.match(text, 0, start))


def cue_after(text: str, end: int) -> Cue | None:
    if not (match := _CUE_AFTER.match(text, end)):
        return None
    return "account" if match["account"] else "phone"


def is_amount(text: str, start: int, end: int) -> bool:
    return bool(_AMOUNT_BEFORE.search(text, max(start - 5, 0), start) or _AMOUNT_AFTER.match(text, end))
