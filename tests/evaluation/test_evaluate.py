import csv
import json
import os

import pytest
from footage import pan, run, write

from shotseek import Library
from shotseek.errors import BadFileError
from shotseek.evaluation import evaluate
from shotseek.evaluation.labels import read_labels

CLEAN = "path,label,group\ncat/0.mp4,cat,a\ncat/1.mp4,cat,b\nrocket/0.mp4,rocket,a\nrocket/1.mp4,rocket,b\n"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    for name in ("cat", "rocket"):
        for take in range(2):
            write(folder / name / f"{take}.mp4", pan(name, 1, travel=0.2 + take))
    return folder


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Library(tmp_path_factory.mktemp("shared") / "library")


def saved(folder, text):
    (folder / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "labels.csv"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("/", "\\"),
        CLEAN.replace(",", " , ").replace("path", "PATH").replace("cat , b", "Cat , B"),
        "My labels, 2024\n\n" + CLEAN.replace("\n", ",\n,,,\n"),
        CLEAN.replace("\n", "\r"),
    ],
)
def test_label_files_as_people_save_them(text, labelled):
    clean = read_labels(saved(labelled, CLEAN))
    assert read_labels(saved(labelled, text)) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,class\n", "no header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("path,text\ncat/0.mp4,café".encode("cp1252"), "line 2: not UTF-8"),
        (CLEAN + "dog.mp4,dog,a\n", "line 6: there is no file"),
        (CLEAN + "cat/0.mp4,dog,a\n", "listed twice"),
        ("path,text\ncat/0.mp4,a cat, asleep\n", "line 2: it has more cells"),
        ("path,label,split\ncat/0.mp4,cat,val\n", "train or test"),
    ],
)
def test_an_unclear_label_file_names_its_cause(text, cause, labelled):
    with pytest.raises(BadFileError, match=cause):
        read_labels(saved(labelled, text))


def test_a_query_never_meets_its_own_group_or_unlisted_files(labelled, shared, videos):
    shared.index(videos / "2019")
    result = evaluate(saved(labelled, CLEAN), library=shared)
    assert result.metrics["fused"]["map"] == result.metrics["semantic"]["accuracy"] == 1
    for answer in result.answers["fused"]:
        assert [item.group != answer.query.group for item, _ in answer.ranking] == [True, True]


def test_wrong_labels_score_badly(labelled, shared):
    crossed = "path,label,split\ncat/0.mp4,x,train\ncat/1.mp4,y,test\nrocket/0.mp4,y,Train\nrocket/1.mp4,z,test\n"
    result = evaluate(saved(labelled, crossed), library=shared)
    assert (result.metrics["fused"]["map"], result.metrics["fused"]["accuracy"], result.skipped) == (0.5, 0, 1)


def test_text_queries_rank_as_search_does(labelled, shared):
    result = evaluate(saved(labelled, "path,text\ncat/0.mp4,a cat\nrocket/0.mp4,a rocket\n"), library=shared)
    hits = shared.search("a cat", per="video", path="0.mp4", channels="semantic")
    assert [(item.path, hit.score) for item, hit in result.answers["fused"][0].ranking] == [
        (h.path, h.score) for h in hits
    ]


def test_the_command_on_a_folder_writes_a_report_and_spares_the_users_library(labelled, library, model, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "models").symlink_to(model.parent)
    env = os.environ | {"SHOTSEEK_CACHE": str(tmp_path / "cache")}
    scores = json.loads(run("eval", labelled, "--json", "--report", tmp_path / "report", env=env).stdout)
    assert scores["fused"]["r@1"] == 1
    assert not library.path.exists()
    with (tmp_path / "report" / "rankings.csv").open() as file:
        assert sum(row["ranking"] == "fused" for row in csv.DictReader(file)) == 4 * 3
    assert (tmp_path / "report" / "precision-recall.png").read_bytes().startswith(b"\x89PNG")
