"""Runs the examples in the README and the docs."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

import vidalign
from experiments.modalities import TOPICS
from vidalign import Segment, Timeline
from vidalign.cli.main import main, parse
from vidalign.formats import to_text
from vidalign.formats.media.container import read_chapter_marks
from vidalign.formats.media.encoding import write_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.strip().startswith("vidalign ")]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, vidalign.demo(folder)


@pytest.fixture
def in_demo(demo, monkeypatch):
    monkeypatch.chdir(demo[0])


def test_the_demo_learns_and_leaves_a_review_page(demo):
    folder, scores = demo
    assert scores["alignment"]["accuracy"] > scores["equal_parts"]["accuracy"] + 15
    assert scores["segmentation"]["accuracy"] > 85
    assert "data:video/mp4" in (folder / "results" / "video-19.html").read_text()


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_rotated_variable_and_ntsc_copies_give_the_same_boundaries(in_demo, tmp_path):
    def encode(source, name, *options):
        """Without loss, so that the copies differ only in their timing and orientation."""
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", source, "-crf", "0", *options, tmp_path / name],
            check=True,
        )
        return tmp_path / name

    # The demo's pictures change just when rows are sampled, so the clip starts half a frame in.
    clip = "fps=20,trim=start_frame=1,setpts=PTS-STARTPTS"
    model, video = vidalign.load("run"), encode("videos/video-18.mp4", "clip.mp4", "-vf", clip)
    with av.open(str(video)) as source, av.open(str(tmp_path / "rotated.mp4"), "w") as copy:
        stream = copy.add_stream("libx264", 20, {"crf": "0"}, width=180, height=320)
        stream.set_display_rotation(90)
        for frame in source.decode():
            sideways = np.rot90(frame.to_ndarray(format="rgb24"), -1).copy()
            copy.mux(stream.encode(av.VideoFrame.from_ndarray(sideways, format="rgb24")))
        copy.mux(stream.encode())
    uneven = r"fps=30,select='lt(mod(t\,4)\,2)+not(mod(n\,3))'"
    copies = [
        tmp_path / "rotated.mp4",
        encode(video, "ntsc.mp4", "-r", "30000/1001"),
        encode(video, "variable.mkv", "-vf", uneven, "-vsync", "vfr"),
    ]
    expected, *others = (
        [(s.start, s.end) for s in model.predict(path)] for path in (video, *copies)
    )
    for found in others:
        np.testing.assert_allclose(found, expected, atol=0.201)


def test_the_steps_guide(in_demo):
    for verb, *flags in commands(ROOT / "docs" / "steps.md"):
        main([verb, *flags, *(["--backbone=thumbnail"] if "--input=videos" in flags else [])])
    assert Path("report.html").exists()
    assert vidalign.inspect("my-records")["videos_with"]["timestamps"] == 1


def test_the_python_examples(in_demo):
    main(["export", "--model=run", "--output=served/1"])
    for page in ("api.md", "scaling.md"):
        exec("".join(blocks(ROOT / "docs" / page, "python")), {})
    assert Path("saved/video-19.vtt").exists()


@pytest.fixture
def in_talk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [f"step {i // 8} " * (i % 8 == 0 < i) + TOPICS[i // 8] + "." for i in range(32)]
    cues = Timeline([Segment(5 * i, 5 * i + 5, x) for i, x in enumerate(texts)], 160, "seconds")
    Path("captions").mkdir()
    Path("talk.vtt").write_text(to_text(cues, "vtt"))
    shutil.copy("talk.vtt", "captions")
    Path("recipe.txt").write_text("\n".join(TOPICS[:4]))
    write_video(Path("talk.mp4"), np.zeros((400, 16, 16, 3), np.uint8), 2)


def run_offline(page, tiny_bert):
    """Small stand-ins take the place of the models that the defaults download."""
    for verb, *flags in commands(page):
        if verb in ("align", "chapters") or (verb, page.stem) == ("train", "chapters"):
            flags.append(f"--text_model={tiny_bert}")
        if {"--input=videos", "--input=talk.mp4"} & {*flags}:
            flags.append("--backbone=thumbnail")
        main([verb, *flags, *(["--epochs=20"] if verb == "train" else [])])


def test_the_readme(demo, in_talk, tiny_bert):
    Path("videos").mkdir()
    for copy in ("videos/a.mp4", "videos/b.mp4", "new.mp4"):
        shutil.copy(demo[0] / "videos/video-19.mp4", copy)
    shutil.copy(demo[0] / "steps/video-19.txt", "procedure.txt")
    run_offline(ROOT / "README.md", tiny_bert)
    assert "crack egg" in Path("results/new.html").read_text()


def test_the_chapters_guide(in_talk, tiny_bert, capsys):
    run_offline(ROOT / "docs" / "chapters.md", tiny_bert)
    assert len(read_chapter_marks(Path("results/talk.mp4"))) == 6
    assert re.match(r"0:00 .+\n0:40 .+\n1:20 .+\n2:00 ", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    for verb, *flags in commands(page):
        parse(verb, flags)
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", prose):
        assert (page.parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
