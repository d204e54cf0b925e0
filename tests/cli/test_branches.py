"""A branch's products are those of a separate run of the stages that lead to it."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import calibrations
from command import finish, refused, run, start_run
from images import files_under, read_folder, write_image
from random_jobs import MERGES, Chain, pick, random_rig
from resumable import assert_as_unbroken, contents, images_in, job, wait_until, write_recording
from rigs import Camera, Rig, assert_identical, cameras_from, random_samples, write_shots

OVER_TIME = ("average", "background")


class Tree:
    """A random pipeline with branches, and each of its chains as a pipeline of its own."""

    def __init__(self, seed, sets=3):
        self.rng = rng = np.random.default_rng(seed)
        twins = int(rng.integers(2, 5)) if seed % 2 else 0
        cameras = random_rig(rng, twins).cameras
        for camera in cameras:
            first = next(iter(camera.frames.values()))
            for key in range(4, sets + 1):
                if rng.random() < 0.9:
                    camera.frames[key] = random_samples(rng, first.shape, camera.white, first.dtype)
        self.rig = Rig(cameras)
        self.has_gaps = any(len(camera.frames) < sets for camera in cameras)
        self.twins, self.chain, self.branches = self.rig.names[:twins], Chain(rng, self.rig), []
        self.text, self.main = self.grow([], depth=0, forks=int(rng.integers(1, 4)))
        print(f"rigpipe run {' '.join(self.rig.arguments)} -p '{self.text}'")  # shown when a test fails

    def stages(self, is_shared):
        """With gaps, a merge would keep sets from a history that other chains share; see below."""
        while True:
            frames, first = self.chain.frames, len(self.chain.stages)
            self.chain.add_random(self.rng.integers(0, 3))
            added = self.chain.stages[first:]
            if not (
                is_shared and self.twins and self.has_gaps and any(s.startswith(OVER_TIME) for s in added)
            ):
                break
            self.chain.frames = frames
        if self.twins and self.twins[0] in self.chain.frames and self.rng.random() < 0.4:
            self.chain.add_merge(self.twins, pick(self.rng, MERGES))
        return self.chain.stages[first:]

    def ending(self):
        name = f"out/branch{len(self.branches)}"
        depth = pick(self.rng, ("", " depth=8", " depth=16", " depth=f32"))
        save, stats = f"save {name}/{{cam}}/{{set}}.tif{depth}", f"stats {name}.csv"
        return pick(self.rng, ([save], [save], [stats], [save, stats], ["integrate sum", save]))

    def grow(self, before, depth, forks):
        """(text, the stages on the way to its end)."""
        words, path = [], list(before)
        for left in range(forks, -1, -1):
            stages = self.stages(is_shared=left > 0)
            words, path = words + stages, path + stages
            if left:
                frames = self.chain.frames
                words.append(
                    f"( {self.grow(path, depth + 1, int(depth < 2 and self.rng.random() < 0.3))[0]} )"
                )
                self.chain.frames = frames
        if depth:
            ending = self.ending()
            words += ending
            self.branches.append(path + ending)
        return " | ".join(words), path

    def job(self, pipeline, output=True):
        return *self.rig.arguments, "-p", pipeline, *["-o", "out/main/{cam}/{set}.tif"] * output

    def separate_products(self):
        products = {}
        for stages in [self.main, *self.branches]:
            run(*self.job(" | ".join(stages), output=stages is self.main))
            for name, data in take_products().items():
                assert products.setdefault(name, data) == data, name
        return products


def take_products():
    products = contents("out")
    shutil.rmtree("out")
    return products


def assert_same_files(ours, theirs):
    assert sorted(ours) == sorted(theirs)
    assert [name for name in ours if ours[name] != theirs[name]] == []


@pytest.mark.parametrize("seed", range(40))
def test_branches_give_what_separate_runs_do(seed, backend):
    tree = Tree(seed)
    run(*tree.job(tree.text), *["--no-fuse"] * (seed % 5 == 4), backend=backend)
    assert_same_files(take_products(), tree.separate_products())


@pytest.mark.parametrize("seed", range(100, 108))
def test_they_still_do_after_a_kill_and_resume(seed, backend):
    tree = Tree(seed, sets=24)
    process = start_run(*tree.job(tree.text), "--resume", "--fps", 20, backend=backend)
    try:
        wait_until(
            lambda: (
                any(Path("out/main").glob(f"*/{3 + seed % 4}*.tif")) or any(Path("out/main").glob("*/8.tif"))
            ),
            process,
        )
    finally:
        process.send_signal(signal.SIGKILL)
    finish(process, status=-signal.SIGKILL)
    resumed = run(*tree.job(tree.text), "--resume", backend=backend).report["sets_resumed"]
    assert resumed == 0 if "integrate" in tree.text else 0 < resumed < 24
    assert_same_files(take_products(), tree.separate_products())


def test_bands_and_an_index_in_one_run():
    rng = np.random.default_rng(1)
    for band in range(1, 6):
        calibrations.write_homography(f"fit/{band}.yaml", calibrations.tilt(rng, (64, 48)))
        for frame in {7, 9, 12} - ({9} if band == 5 else set()):
            write_image(f"shots/IMG_{frame:04}_{band}.tif", random_samples(rng, (48, 64), 4095))
    shots, warp = "shots/IMG_{frame}_{cam}.tif", "warp fit/{cam}.yaml"
    bands, ndvi = "bands | save out/bands/{set}.tif", 'math "({4}-{3})/({4}+{3})" range=-1,1 | colormap ndvi'
    result = run(shots, "-p", f"{warp} | ( {bands} ) | {ndvi}", "-o", "out/ndvi/{set}.png")
    # The index needs only two bands, so the set without the fifth has it too.
    result.assert_mentions("0009", "lacks 5", "skipped")
    result.assert_counts(passes=2, launches=5, incomplete_sets=1, frames_skipped=0, frames_written=5)
    together = take_products()
    assert sorted(together) == ["bands/0.tif", "bands/2.tif", "ndvi/0.png", "ndvi/1.png", "ndvi/2.png"]
    run(shots, "-p", f"{warp} | {bands}")
    run(shots, "-p", f"{warp} | {ndvi}", "-o", "out/ndvi/{set}.png")
    assert_same_files(together, take_products())


@pytest.mark.parametrize("branch", ["stats s.csv", "blur 1 | save b", "warp h.txt | save b", "save b"])
def test_warps_on_both_sides_of_a_branch_sample_once(branch, backend):
    rng = np.random.default_rng(2)
    rig = Rig(cameras_from(rng, [("a", 90, 70, "mono"), ("b", 90, 70, "rgb")]))
    calibrations.write_homography("h.txt", calibrations.tilt(rng, (90, 70)))
    assert_identical(
        rig.process(f"warp h.txt | ( {branch} ) | warp h.txt", backend=backend),
        rig.process("warp h.txt | warp h.txt"),
    )


def test_a_history_before_a_fork_takes_every_set_that_some_chain_does():
    level = {key: np.full((2, 2), 10 * key, np.uint16) for key in (1, 2, 3)}
    rig = Rig([Camera("a", level), Camera("b", {1: level[1], 3: level[3]})])
    images = rig.process("average 2 | ( save out/own/{cam}/{frame}.tif ) | combine max")
    assert {name: samples[0, 0] for name, samples in images.items()} == {
        **{"own/a/1": 10, "own/a/2": 15, "own/a/3": 25, "own/b/1": 10, "own/b/3": 20},
        **{"combined/1": 10, "combined/3": 25},
    }


def test_a_set_is_skipped_only_if_no_chain_can_take_it():
    write_recording(3, absent=(1,))
    result = run("in", "-p", "( combine max | save a ) | ( bands | save b/{set}.tif )")
    result.assert_counts(frames_skipped=1, frames_written=4)


def test_several_stacks_beside_the_frames(backend):
    frames = write_shots(cameras=["a"])
    mean = "integrate mean | save mean.tif depth=f32"
    summed = "gain 2 | integrate sum | gain 0.5 | save sum.tif depth=f32"
    run("in", "-p", f"( {mean} ) | ( {summed} ) | black 1", "-o", "out", backend=backend)
    made, total = read_folder("."), sum(samples.astype(np.float64) for samples in frames.values())
    np.testing.assert_array_equal(made["sum"], total)
    np.testing.assert_array_equal(made["mean"], total / 3)
    assert len(files_under("out")) == 3


def test_shards_and_a_resume_warm_up_a_history_behind_a_branchs_merge():
    write_recording(30, absent=(8, 9, 10, 11, 14, 19, 20))
    pipeline = "( combine mean | average 4 | save {out}/merged/{set}.png ) | average 2"
    for shard in range(3):
        run(*job(pipeline), "--shard", f"{shard}/3")
    run(*job(pipeline, "unbroken"))
    assert_same_files(take_products(), contents("unbroken"))
    run(*job(pipeline), "--resume")
    for path in ("out/merged/12.png", "out/left/021.png"):
        Path(path).unlink()
    assert_as_unbroken(run(*job(pipeline), "--resume"), pipeline)
    assert images_in("out") == 30 + 2 * 23


def test_moving_a_bracket_is_a_changed_setting():
    write_recording(2)
    run(*job("( gain 2 | save a ) | black 1"), "--resume")
    refused(*job("gain 2 | ( save a ) | black 1"), "--resume", mentions=["( gain 2 | save a )", "changed"])


@pytest.mark.parametrize(
    ("pipeline", "mentions"),
    [
        ("( gain 2 ) | black 1", ["gain", "save FILE"]),
        ("( integrate mean )", ["integrate", "save FILE"]),
        ("( stats )", ["nowhere", "FILE.csv"]),
        ("( save a | black 1", ["no )"]),
        ("( save out )", ["two images", "out"]),
        ("( combine max | save x ) | gain 2 only=combined", ["no camera 'combined'"]),
        ("( save in )", ["input"]),
    ],
)
def test_refusals(pipeline, mentions):
    write_shots()
    refused("in", "-o", "out", "-p", pipeline, mentions=mentions)
