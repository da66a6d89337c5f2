from pyhighlights_core.models.batches import batch_by_length, batch_by_tokens

LENGTHS = [2, 5, 12, 1, 3, 3]


def test_a_padded_batch_fits_its_budget_and_a_longer_text_goes_alone():
    assert list(batch_by_tokens(range(6), LENGTHS, 10)) == [[0, 1], [2], [3, 4, 5]]
    assert list(batch_by_length(LENGTHS, 10)) == [[2], [1, 4], [5, 0, 3]]
    assert list(batch_by_length([], 10)) == []
