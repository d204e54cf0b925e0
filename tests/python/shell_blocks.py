"""Each shell command in the manual is run, or else checked in another way for a stated reason."""

import os
import re
import shlex

from command import ROOT, rigpipe

OPTION = r"(?<![\w-])--?[a-z][a-z-]*"


def check_usage(command):
    """The command, its options and their choices are in the program's help."""
    name, rest = re.match(r"rigpipe (\S+)(.*)", command, re.DOTALL).groups()
    text = rigpipe(name, "--help").stdout.decode()
    for option, value in re.findall(rf"({OPTION}) ?([^\s\]]*)", re.sub("'[^']*'", "", rest)):
        known = re.search(rf"^  (?:-\w, )?{option}(?:, --\S+)? (\S*)", text, re.MULTILINE)
        assert known or option == "--help", f"{option} is no option of {name}"
        if known and "|" in known[1] and value:
            assert set(value.split("|")) <= set(known[1].split("|")), f"{option} cannot be {value}"


def check_script(command):
    """The files that it names are there, and the script knows its options."""
    paths = [ROOT / path for path in re.findall(r"(?<!build/)\b(?:tests|samples|\.ci)/[\w/.]*\w", command)]
    assert all(path.exists() for path in paths), f"a file is missing: {command}"
    source = (ROOT / "tests/cli/conftest.py" if "pytest" in command else paths[0]).read_text()
    for option in re.findall(r"--[a-z-]+", command):
        assert option in source, f"{option} is unknown: {command}"


def check_fuzzer(command):
    assert (ROOT / f"tests/fuzz/targets/{re.search(r'/fuzz_([a-z]+)', command)[1]}.c").exists()


def check_done_by(files, call):
    def check(_):
        assert any(call in path.read_text() for path in ROOT.glob(files)), f"no longer in {files}: {call}"

    return check


# (command, why it is not run here, what is checked instead)
NOT_RUN = [
    (r"rigpipe \w+ .*(\bINPUT\b|\[-)", "it is a usage line", check_usage),
    (
        r"ncu .* rigpipe bench ",
        "it profiles the benchmark",
        lambda command: check_usage(command[command.index("rigpipe") :]),
    ),
    (
        r"(?s)rigpipe .*(genicam:|gst:|--network)",
        "it would reach the network, or needs hardware; other tests have fakes for it",
        check_usage,
    ),
    (r"rigpipe bench", "it is the benchmark", check_usage),
    (r"python3 tests/bench/", "it is a benchmark", check_script),
    (r"(\w+=\S+ )*(tests/[\w/]+\.sh|\S*python3? -m pytest)", "it runs or sets up tests", check_script),
    (r"\S*python3? samples/generate\.py", "it paints the sample rig anew", check_script),
    (r"build/fuzz/", "it needs a finding", check_fuzzer),
    (
        r"cmake (-S \. -B|--build) build(\s|$)",
        "it made the build under test",
        check_done_by("tests/build.sh", "cmake -S . -B"),
    ),
    (
        r"cpack --config build/CPackConfig\.cmake -B |sudo apt install \./build/packages/rigpipe_",
        "another test makes the package, and unpacks it in place of changing this machine",
        check_done_by("tests/python/test_*.py", '"cpack", "--config"'),
    ),
    (
        r"pip install \.(\s|$)",
        "another test builds the wheel, and installs it in a folder of its own",
        check_done_by("tests/python/test_*.py", '"wheel"'),
    ),
]

# These change nothing outside the working folder, which is also HOME.
RUN = (
    r"(\.\./)?(build/)?rigpipe |PATH=\S+(\s+#|$)|mpirun |samples/demo\.sh|build/samples/"
    r"|cmake (-S samples|--build build/samples|--install build --prefix (~/|\w))"
    r"|cd \w|cp -r build/\S+ \w|awk .* > \w"
)


def commands(text):
    pending = ""
    for line in text.splitlines(keepends=True):
        pending += line
        try:
            words = shlex.split(pending, comments=True)
        except ValueError:
            continue  # within quotes
        if not pending.endswith(("\\\n", "|\n", "&&\n")):
            yield from re.split(r"\s+&&\s+", pending.strip()) if words else ()
            pending = ""
    assert not pending, f"unfinished: {pending}"


def rule_for(command):
    """`check_...`, "run", or None."""
    checks = [check for pattern, _, check in NOT_RUN if re.match(pattern, command)]
    return checks[0] if checks else "run" if re.match(RUN, command) else None


def with_synthetic_cameras(command):
    devices = r"(?:(\w+)=)?/dev/(?:video\d+|v4l/\S+)"
    names = re.findall(devices, command)
    if not names:
        return command
    command = re.sub(rf"({devices} +)+", f"synthetic:{len(names)} --bayer rggb --fps 30 ", command, count=1)
    for index, name in enumerate(names):
        command = re.sub(rf"\b{name}\b", f"cam{index}", command) if name else command
    return command


def adapted(command, backend):
    """The command with two sets, synthetic cameras, a free port and the back end under test."""
    command = with_synthetic_cameras(command)
    for pattern, replacement in {
        r"--(frames|backend) \w+": "",
        r"(rigpipe(-mpi)? run) ": rf"\1 --backend {backend} --frames 2 ",
        r"(synthetic:\d+ .*--size) \d{4}x[2-9]\d{3}": r"\1 640x512",
        r"--fps 0\.\d+": "--fps 30",
        r"--preview \S+": "--preview 0",
        r"^mpirun": "mpirun --oversubscribe",
        r"\bPREFIX\b(?!_)": f"{os.getcwd()}/prefix",
    }.items():
        command = re.sub(pattern, replacement, command)
    assert not re.search("/dev/(?!null)", command)
    return command


def script_for(text, backend):
    """Checks the commands that are not run, and gives the others."""
    lines = []
    for command in commands(text):
        rule = rule_for(command)
        assert rule, f"no rule in shell_blocks.py covers: {command}"
        if rule != "run":
            rule(command)
        elif backend == "cpu" and re.search(r"\bkernel \S+\.cu", command):
            # That refusal comes last, once the options and the pipeline have been read.
            lines.append(f"{{ {adapted(command, backend)} || true; }} 2>&1 | grep 'only on a GPU'")
        else:
            lines.append(adapted(command, backend))
    return "\n".join(lines)
