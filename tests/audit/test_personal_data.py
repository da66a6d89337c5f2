import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.audit.audit import audit_corpus
from pyhighlights_core.audit.personal_data import check_personal_data, masked
from pyhighlights_core.corpus.personal_data.search import find, find_in
from tests.helpers import corpus_of

# What stands between the bars is what must be found. Numbers are from ranges kept for examples, or made up.
WRITTEN = {
    "email": """
        Write to |jane.doe+shop@mail.example.co.uk|.
        <|JANE_DOE@EXAMPLE.COM|>
        '|o'brien@example.ie|'
        it is |jo@example.com|.Thanks a lot
        well...|jo@example.com|
        mailto:|jo@example.health|?subject=x
        https://example.org/u?email=|jane%40example.com|&x=1
        |jane&#64;example.com|
        |józef.müller@bücher.de|
        请发到|zhang123@163.com|谢谢
        邮箱：|ｚｈａｎｇ＠ｑｑ．ｃｏｍ|。
        |kim@naver.com|으로 보내세요
        try |jane (at) example (dot) com| now
        |jane[at]example.org|
        it is |jane at gmail dot com|
        |jane dot doe at example dot com|
        mail |jane @ gmail . com| .
        mail |venom8@example . com| . then
    """,
    "phone": """
        |+44 20 7946 0958|
        It was |+44 (0)20 7946 0958|, I think
        |(+44) 7700 900123|
        (|+1 415 555 0132|)
        |+1 (415) 555-0132| 24 hours a day
        |+1-415-555-0132|
        |+14155550132|
        |+33 6 12 34 56 78|
        |+49 30/901820|
        |+91 98765 43210|
        |+7 (495) 123-45-67|
        |+353 1 234 5678|
        |0044 7700 900123|
        |00447700900123|
        |(415) 555-0132|
        |415-555-0132| or |415.555.0133|
        |1.800.555.0199|
        |415 555 0132|
        |555-123-4567|
        |1-800-555-0199| x12
        |415–555–0132|
        |07700 900123|/|07700 900124|
        |07700900123| 150p a minute
        stop |07700900123|£1.50
        |+14155550132| |0044 7700 900123|
        |0300 123 9 123|
        CALL|07700900123|now
        Help|07700900123|over18s
        |(020) 7946 0958|
        |06.12.34.56.78|
        |06 12 34 56 78|
        |030/12345678|
        |0412 345 678|
        |(11) 91234-5678|
        送餐员|13800138000|态度很差
        电话,|13800138000|
        手机号码是：|１３８００１３８０００|。
        |138-0013-8000|
        座机|010-12345678|
        |+86 138 0013 8000|找我
        电话|62345678|
        رقمي |٠٥٠١٢٣٤٥٦٧٨|
        call me tonight on |555-0132|
        Tel: |6744 1233| or |6744 1234|
        my number is |4155550132|
        phone_number=|4155550132|
        |4155550132| is my number
        about order 12345678, ring |4155550132|
        on 2023-01-05 |07700 900123| rang
        in that case: |(415) 555-0132|
        in any case |07700900123|
        about my order |(415) 555-0132|
        about my booking: |415-555-0132|
        John/|415-555-0132|
        John/|07700900123|
        jo=|415-555-0132|
        https://example.org/u?id=4155550133&phone=|4155550132|&n=07700900123
        https://example.org/u?to=|%2B14155550132|
    """,
    "card": """
        |4111 1111 1111 1111|
        |4111-1111-1111-1111| 12/27 123
        |4111 1111 1111 1111| 123
        paid with |5555555555554444|.
        |2223 0031 2200 3222|
        |3782 822463 10005|
        |3056 930902 5904|
        |6011111111111117|
        card=|4111111111111111|
        https://example.org/pay?cc=|4111111111111111|&x=1
        John/|4111111111111111|
        here is the code |4111111111111111|
        卡|6205500000000000004|丢了
        |6205 5000 0000 0000 004|
        in 2024 |4242 4242 4242 4242|
        |4111\u00a01111\u00a01111\u00a01111|
        my card number is |1234 5678 9012 3456|
    """,
    "account": """
        |GB82 WEST 1234 5698 7654 32| is mine
        to |gb82west12345698765432|.
        |DE89-3704-0044-0532-0130-00|
        |NO93 8601 1117 947| now
        |FR14 2004 1010 0505 0001 3M02 606|
        |MT84 MALT 0110 0001 2345 MTLC AST0 01S|
        汇到|NL91ABNA0417164300|吧
        IBAN: |DE88 3704 0044 0532 0130 00|
        my account number is |12345678|
        Acct #|0012-345678-9|
        a/c no. |123456789012|
        Account No: |AC-1234567|
        account |555-123-4567|
        account number |12.345.678|
        sort code |12-34-56|, account |31926819|
        the account number for my savings is |31926819|
        |31926819| is my account number
        银行账号：|123456789012|
    """,
}
HARMLESS = """
    on 2023-01-05, 05/01/2023 or 01.02.2023 1030
    at 2021-01-23 14:48:15.123456 +0100
    2023-01-05T10:30:00+05:30
    called at 1699999999 and 1699999999123
    call on 20230105 or 05-01-2023
    from 1991-1996 and 2008-2010
    it cost $1,234,567.89 or 1 234 567 890 € or EUR 4155550132
    up +12.345678901 or +1 000 000 000
    my account is 1500000 short
    the account: 2500123 dollars
    the account ending in 1234
    account 2019-2020
    order 415-555-0132, order number 07700900123 and invoice no. 4155550132
    order #4111111111111111
    case no. 415-555-0132, case 07700900123, part number 020 7946 0958
    https://example.com/status/4111111111111111?id=4111111111111111
    I called about order 12345678
    ORD-415-555-0132 and INV07700900123
    订单号13800138000还没到
    手动10000000000000个赞
    tracking number 9400 1000 0000 0000 0000 00
    clause 12.3.4.5 and DFARS 252.227-7013(c)(1)
    version 10.0.19041.1234 and 1.2.3
    contact the server at 192.168.100.200
    ISBN 0306406152, or 0-306-40615-2, or 978-0-306-40615-7
    Redmond, WA 98052-7329
    51.5073509, -0.1277583 and 0.0123456789
    https://example.com/status/07700900123?id=4155550132
    550e8400-e29b-41d4-a716-446655440000 and 3fab07700900123c4
    txt STOP to 87121 150p
    scores 100 200 300 4000 5000 and 1 2 3 4 5 6 7 8 9 10
    4111 1111 1111 1112 and 1234 5678 9012 3452
    GB82 WEST 1234 5698 7654 33
    @jane see you @ home. Find us @ example.com or look at amazon dot com
    icon@2x.png, git@github.com:a/b, 3@4.50, be there@5.pm
    show it@kiosk.Valid today
"""


def lines(block):
    return [line.strip(" ") for line in block.strip().split("\n")]


CASES = [(kind, line) for kind, block in WRITTEN.items() for line in lines(block)]


@pytest.mark.parametrize("kind", WRITTEN)
def test_it_is_found_as_people_write_it(kind):
    wanted = {
        line.replace("|", ""): "".join(f"[{kind}]" if at % 2 else part for at, part in enumerate(line.split("|")))
        for line in lines(WRITTEN[kind])
    }
    assert {text: masked(text) for text in wanted} == wanted
    assert len(find_in(list(wanted))) == len(wanted)


@pytest.mark.parametrize("line_break", ["\n", " \r\n", "\n> ", "\n      "])
def test_a_number_is_found_over_two_lines(line_break):
    wanted = {
        "it is 4111 1111|1111 1111.": "it is [card].",
        "4111-1111-1111-|1111 and 4242|4242 4242 4242": "[card] and [card]",
        "my card 41111111|11111111": "my card [card]",
        "to DE89 3704|0044 0532 0130 00 now": "to [account] now",
        "(415)|555-0132 or +44 20|7946 0958": "[phone] or [phone]",
    }
    wanted = {text.replace("|", line_break): result for text, result in wanted.items()}
    assert {text: masked(text) for text in wanted} == wanted
    assert len(find_in(list(wanted))) == len(wanted)
    assert find(line_break.join(["4111", "1111", "1111", "1111", "41111111", "11111111"])) == []


def test_other_numbers_raise_no_alarm():
    assert [masked(text) for text in lines(HARMLESS)] == lines(HARMLESS)


@given(
    st.lists(st.sampled_from([line.replace("|", "") for _, line in CASES] + lines(HARMLESS)), max_size=4),
    st.sampled_from([" ", ", ", "\n", "。"]),
)
def test_the_quick_search_misses_nothing_and_masking_twice_is_masking_once(parts, between):
    text = between.join(parts)
    assert find_in([text]).get(0, []) == find(text)
    assert masked(masked(text)) == masked(text)


@pytest.mark.parametrize("unit", ["a", "a.", "a@", "1", "1 ", "1,000", "0-", "+1", "www.", "de12 ", "a dot "])
def test_a_long_repetitive_text_is_searched_to_its_end(unit):
    assert masked(unit * 5000 + "; jo@example.com; 415-555-0132").endswith("; [email]; [phone]")


def test_it_is_a_note_with_its_rows_and_kinds():
    train = [("fine", "a"), ("jo@example.com or al@example.com", "b"), ("", "a")]
    corpus = corpus_of(train=train, test=[("ring 07700 900123, jo@example.com", None)])
    audit = audit_corpus(corpus)
    (finding,) = (one for one in audit.findings if one.check == "personal-data")
    assert (finding.severity, list(finding.rows)) == ("note", [("train", 1), ("test", 0)])
    kinds = {"email": 2, "phone": 1, "card": 0, "account": 0}
    assert audit.to_json()["personal_data"] == {"rows": 2, "kinds": kinds}
    assert audit.rows()["issues"].str.contains("personal-data").tolist() == [False, True, False, True]


def test_a_corpus_without_any_passes():
    found = check_personal_data(corpus_of(train=[("room 12", "a"), ("", "b")]))
    assert [one.code for one in found.findings()] == ["no-personal-data"]
    assert found.examples().empty
