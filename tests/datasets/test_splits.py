from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from agrisim.datasets.splits import SPLITS, split_of, split_sizes


def test_the_first_1034_frames_split_as_in_the_paper():
    assert Counter(map(split_of, range(1034))) == {"train": 734, "val": 150, "test": 150}


def test_six_frames_have_every_split():
    assert [split_of(index) for index in range(6)] == ["train", "train", "val", "train", "train", "test"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 3000), st.integers(1, 40))
def test_sizes_count_the_frames_and_a_field_never_straddles_splits(frames, per_field):
    splits = [split_of(index, per_field) for index in range(frames)]
    assert split_sizes(frames, per_field) == {split: splits.count(split) for split in SPLITS}
    assert all(split == splits[index - index % per_field] for index, split in enumerate(splits))
