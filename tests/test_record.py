import copy
import json
import pickle

import pytest

import shapecorr
from shapecorr.record import Record


class Counts(Record):
    apples: int
    pears: int


def test_a_record_is_the_dictionary_that_it_replaces():
    record, plain = Counts(apples=1, pears=2), {"apples": 1, "pears": 2}
    assert isinstance(record, dict) and record == plain and list(record) == list(plain)
    assert (record["pears"], record.get("plums"), "apples" in record) == (2, None, True)
    assert json.dumps(record) == json.dumps(plain)
    for twin in pickle.loads(pickle.dumps(record)), copy.deepcopy(record):
        assert (type(twin), twin) == (Counts, plain)


def test_attributes_and_keys_are_the_same_fields():
    record = Counts(apples=1, pears=2)
    record.apples, record["pears"] = 3, 4
    assert (record["apples"], record.pears) == (3, 4)
    with pytest.raises(AttributeError, match="no 'plums'"):
        _ = record.plums


def test_a_workflow_fills_the_fields_that_its_result_declares():
    usage = shapecorr.cache()
    assert list(usage) == list(type(usage).__annotations__)
