import tracemalloc

import pytest

from faceplate.errors import InvalidInput
from faceplate.surveys.frames import short_names
from faceplate.surveys.poses import Poses
from faceplate.surveys.rows import read_register
from faceplate.surveys.spaces import Spaces

POSE = '{"time": %s, "intrinsics": [5,5,3,2], "camera_to_world": [[1,0,0,%s],[0,1,0,0],[0,0,1,0],[0,0,0,1]]}\n'


def spaces(tmp_path, data):
    (tmp_path / "spaces.csv").write_bytes(data)
    return Spaces("walk", 100, tmp_path / "spaces.csv")


@pytest.mark.parametrize(
    "data",
    [
        "1.5,Küche\n65,101".encode(),
        "start,room\r\n\r\n1:05,101\r\n0:01.5, Küche \r\n,\r\n".encode("utf-8-sig"),
        "Survey of 3 May\n\nRoom;Start time\nKüche;1,5\n101;00:01:05\n".encode("cp1252"),
        "1.5 s\tKüche\n65 s\t101\n".encode("utf-16"),
        "file name,start,room\nv.mp4,1.5,Küche\nv.mp4,65,101".encode(),
        '"Küche","1.5"\r"101","65"\r'.encode(),
    ],
)
def test_spaces_read_the_same_however_they_were_saved(tmp_path, data):
    assert [spaces(tmp_path, data).at(time) for time in (0, 1.5, 64.9, 65)] == ["walk", "Küche", "Küche", "101"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no row"),
        (b"0,Hall\nsoon,Kitchen", "line 2"),
        (b"0,Hall\n5", "line 2"),
        (b"0m0s,Hall\n5,Kitchen", "line 1"),
        (b"0,12,Hall\n12,30,Kitchen", "Add a header"),
        (b"0,Hall\n01:05:00,Kitchen", "past the video's end"),
        (b"0,Hall\n0,Kitchen", "its own time"),
    ],
)
def test_unclear_spaces_are_named(tmp_path, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        spaces(tmp_path, data)


def test_videos_of_one_name_are_told_apart_by_their_folders():
    assert short_names(["site/a/hall.mp4", "site/b/kitchen.mp4"]) == ["hall.mp4", "kitchen.mp4"]
    assert short_names(["site/a/hall.mp4", "site/b/hall.mov"]) == ["a/hall.mp4", "b/hall.mov"]


def test_poses_are_interpolated_but_not_across_a_gap(tmp_path):
    (tmp_path / "poses").write_text(POSE % (0, 0) + "\n" + POSE % (0.2, 1) + POSE % (5, 2))
    poses = Poses(tmp_path / "poses", 1)
    assert [poses.at(time).position[0] for time in (0, 0.05, 5)] == [0, 0.25, 2]
    assert poses.at(2) is poses.at(6) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_poses_read_the_same_from_windows_and_in_any_order(tmp_path, encoding):
    (tmp_path / "poses").write_text(POSE % (0.2, 1) + POSE % (0, 0), encoding, newline="\r\n")
    assert Poses(tmp_path / "poses", 1).at(0.05).position[0] == 0.25


def test_poses_take_less_memory_than_twice_their_numbers(tmp_path):
    (tmp_path / "poses").write_text("".join(POSE % (number / 30, 0) for number in range(3000)))
    tracemalloc.start()
    Poses(tmp_path / "poses", 100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3000 * 2 * (1 + 4 + 16) * 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "hardly a pose"),
        (POSE % (0, 0) + "{}", "line 2"),
        (POSE % (0, 0) + POSE % (33, 0), "milliseconds"),
        (POSE % ("NaN", 0), "line 1"),
    ],
)
def test_unusable_poses_are_named(tmp_path, text, cause):
    (tmp_path / "poses").write_text(text)
    with pytest.raises(InvalidInput, match=cause):
        Poses(tmp_path / "poses", 10)


def test_register_saved_by_a_german_spreadsheet_reads_the_same(tmp_path):
    text = "Class;ID;space;x;y;z;review;note\r\nsocket;1;Küche, links;1,5;-2;0,25;;fine\r\n;;;;;;;\r\n"
    (tmp_path / "register.csv").write_bytes(text.encode("cp1252"))
    (row,) = read_register(tmp_path / "register.csv")
    assert (row.id, row.label, row.space, row.position, row.review) == (
        "1",
        "socket",
        "Küche, links",
        (1.5, -2, 0.25),
        "",
    )
