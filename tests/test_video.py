from fractions import Fraction

import av
import numpy as np
import pytest

from vidalign import InputError
from vidalign.formats.media.frames import read_frames


def encode(path, times, codec="libx264", pixels="yuv420p", size=(64, 48), rotation=0, **options):
    """Each frame's brightness tells its time, and its top left quarter is dark."""
    rate, start = options.pop("rate", 30), options.pop("start", 0)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate)
        stream.pix_fmt, (stream.width, stream.height) = pixels, size[:: -1 if rotation % 180 else 1]
        stream.bit_rate = 2_000_000
        if path.suffix != ".avi":
            stream.codec_context.time_base = Fraction(1, 30_000)
        if rotation:
            stream.set_display_rotation(rotation)
        for time in times:
            picture = np.full((*size[::-1], 3), round(40 + 50 * time) % 256, np.uint8)
            picture[: size[1] // 2, : size[0] // 2] = 0
            picture = np.ascontiguousarray(np.rot90(picture, -rotation // 90))
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round((time + start) * 30_000), Fraction(1, 30_000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


STEADY = np.arange(120) / 30
UNEVEN = np.r_[np.arange(60) / 60, 1 + np.arange(10) / 5, 3 + np.arange(30) / 30]
CASES = {
    "plain.mp4": (STEADY, {}),
    "ntsc.mov": (np.arange(120) * 1001 / 30_000, {"rate": Fraction(30_000, 1001)}),
    "variable.mp4": (UNEVEN, {}),
    "variable.mkv": (UNEVEN, {}),
    "late.mkv": (STEADY, {"start": 7}),
    "late.mp4": (STEADY, {"start": 7}),
    "phone90.mp4": (STEADY, {"rotation": 90}),
    "phone270.mov": (STEADY, {"rotation": -90}),
    "upside down.mp4": (STEADY, {"rotation": 180}),
    "odd.webm": (STEADY, {"codec": "libvpx-vp9", "size": (63, 47)}),
    "anamorphic.mp4": (STEADY, {"size": (32, 48)}),
    "deep.mkv": (STEADY, {"pixels": "yuv420p10le"}),
    "grey.mkv": (STEADY, {"codec": "ffv1", "pixels": "gray"}),
    "old.avi": (STEADY, {"codec": "mpeg4"}),
    "reordered.avi": (STEADY, {}),
    "http:odd#name?.mp4": (STEADY, {}),
}


@pytest.mark.parametrize("name", CASES)
def test_rows_show_the_picture_at_their_middle(name, tmp_path):
    times, options = CASES[name]
    frames = np.array(list(read_frames(encode(tmp_path / name, times, **options), 4, 16)))
    assert frames.shape == (16, 16, 16, 3)
    on_screen = times[np.searchsorted(times, (np.arange(16) + 0.5) / 4, side="right") - 1]
    for corner in (frames[:, 12, 12], frames[:, 3, 12], frames[:, 12, 3]):
        np.testing.assert_allclose(corner.mean(axis=1), 40 + 50 * on_screen, atol=3.5)
    assert frames[:, 3, 3].max() < 10


def test_a_single_frame_is_one_row(tmp_path):
    assert len(list(read_frames(encode(tmp_path / "still.mp4", [0]), 1, 8))) == 1


@pytest.mark.parametrize("name", ["a.mp4", "faststart.mp4", "a.mkv", "a.avi"])
def test_a_file_cut_short_is_refused(name, tmp_path):
    options = {"movflags": "faststart"} if name.startswith("fast") else {}
    path = encode(tmp_path / name, np.arange(600) / 150 * (5 if "avi" in name else 1), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(InputError, match="cut short"):
        list(read_frames(path, 4, 8))


def test_files_that_are_not_videos_are_refused(tmp_path):
    real, path = encode(tmp_path / "real.mp4", STEADY), tmp_path / "bad.mp4"
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{real}\n#EXT-X-ENDLIST\n"
    contents = {"": "is empty", "hello": "not an MP4", playlist: "not an MP4"}
    for content, message in (contents | {"ffconcat version 1.0\nfile real.mp4": "not an"}).items():
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            list(read_frames(path, 4, 8))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())
    with pytest.raises(InputError, match="has no picture"):
        list(read_frames(path, 4, 8))
