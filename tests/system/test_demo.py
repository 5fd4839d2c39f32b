from faceplate.surveys.rows import read_register
from tests.processes import free_port, run, run_json


def test_demo_leaves_a_page_and_touches_neither_the_users_store_nor_their_servers(tmp_path):
    theirs = {"store": tmp_path / "store", "detector": f"127.0.0.1:{free_port()}"}
    result = run_json("demo", "--out", tmp_path / "demo", "--renders", 25, "--minutes", 0.05, **theirs)
    page = (tmp_path / "demo/index.html").read_text()
    assert result["validation"]["synthetic"]
    assert "synthetic images, so these scores" in page
    assert page.count("A render with its labels") == 8
    assert "A frame with its detections" in page
    assert read_register(tmp_path / "demo/survey/register.csv")[0].position
    assert not (tmp_path / "store").exists()


def test_demo_overwrites_nothing_of_the_users(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "holds other files" in run("demo", "--out", tmp_path, check=False).stderr
