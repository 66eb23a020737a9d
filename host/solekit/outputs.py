"""The one rule for all that solekit writes.

An existing file is replaced only if solekit wrote it, as a result of the same kind, and nobody has
changed it since. Anything else needs `force`. An input is never replaced, with or without `force`,
under any name or link. A result appears whole or not at all.

    result = staged_file(output, "table of steps", inputs=[recording, layout], force=force)
    steps = measure_steps(recording)  # the line above has refused already, if it had to
    with result as path:
        write_records(path, steps)

- `kind` names the result in a message, as in "x.csv exists, and is not a table of steps that
  solekit remembers writing". It is stored, so it never changes.
- `inputs` are the command's arguments as they came: whatever is no existing path is passed over.
  A folder stands for the files in it, apart from earlier results of this kind.
- Calling a function here checks. Entering the `with` makes the scratch folder, and leaving it
  checks again and moves the result into place. Do long work between the call and the `with`.
- Inside a scratch folder these functions only write, so that one writer can use another.

`written` remembers what solekit wrote, and `scratch` keeps unfinished results out of the way.
"""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from solekit.errors import SolekitError
from solekit.scratch import is_scratch, move_into_place, nearest_folder, scratch_folder
from solekit.written import Written

_OTHER_NAME = "Give the result another name."
_OR_FORCE = "Give the result another name, or `force=True` to replace it."


def staged_file(
    path: str | Path, kind: str, *, inputs: Iterable[object] = (), force: bool = False
) -> AbstractContextManager[Path]:
    """Check that a result may go to `path`. The `with` gives a scratch file of the same name."""
    return _only(staged_files([(path, kind)], inputs=inputs, force=force))


def staged_files(
    results: Sequence[tuple[str | Path, str]], *, inputs: Iterable[object] = (), force: bool = False
) -> AbstractContextManager[list[Path]]:
    """Like `staged_file`, for files that belong together: each path with its kind."""
    sources = _paths(inputs)
    files: dict[Path, _Rule] = {}
    for path, kind in results:
        place = _place(path)
        if place in files:
            raise SolekitError(f"{path} is named twice.", "Give each result a name of its own.")
        files[place] = _Rule(place.parent, Path(path), kind, sources, force)
        files[place].check([place.name])
    return _stage_files(files)


def staged_folder(
    path: str | Path,
    kind: str,
    *,
    names: Iterable[str] = (),
    inputs: Iterable[object] = (),
    force: bool = False,
) -> AbstractContextManager[Path]:
    """Check that results may go into the folder `path`. The `with` gives a scratch folder.

    Its files take the place of all the folder's earlier results of this `kind`. Other files stay.
    `names` are the files to come, or narrow patterns such as `P*/*.c3d`, for the early check.
    """
    rule = _folder_rule(path, kind, inputs, force)
    expected = {file for pattern in names for file in rule.folder.glob(pattern) if file.is_file()}
    rule.check(_relative(expected, rule.folder), with_earlier=True)
    return _stage_folder(rule, with_earlier=True)


def staged_additions(
    path: str | Path,
    kind: str,
    *,
    names: Iterable[str] = (),
    amended: Collection[str] = (),
    inputs: Iterable[object] = (),
    force: bool = False,
) -> AbstractContextManager[Path]:
    """Like `staged_folder`, for a folder that grows, such as a data set. Earlier results stay.

    `names` are exact. `amended` are files, such as `labels.csv`, that the caller reads and writes
    back with all of the user's kept: these may be anybody's, and inputs too.
    """
    rule = _folder_rule(path, kind, inputs, force)
    rule.check(set(names) - set(amended))
    return _stage_folder(rule, amended=amended)


@dataclass(frozen=True)
class _Rule:
    """What may be replaced in one folder."""

    folder: Path  # with links resolved
    named: Path  # the result, as the user spelt it
    kind: str
    inputs: list[Path]
    force: bool
    is_folder: bool = False

    def check(self, names: Iterable[str], *, with_earlier: bool = False) -> list[str]:
        """Refuse unless all `names`, and the earlier results if asked, may go. Return them all."""
        if is_scratch(self.folder):
            return list(names)
        if not os.access(nearest := nearest_folder(self.folder), os.W_OK):
            raise SolekitError(f"You may not write in {nearest}.", "Give another folder.")
        written = Written(self.folder)
        names = sorted({*names, *(written.names(self.kind) if with_earlier else ())})
        existing = [name for name in names if self._exists(name)]
        foreign = [name for name in existing if not written.knows(name, self.kind)]
        self._refuse_inputs(existing, filter(Path.is_file, self.inputs))
        self._refuse_inputs(foreign, _files_below(self.inputs))
        for name in () if self.force else existing:
            if objection := self._objection(name, written):
                raise SolekitError(f"{self._shown(name)} {objection}.", _OR_FORCE)
        return names

    def _objection(self, name: str, written: Written) -> str | None:
        if not written.knows(name, self.kind):
            article = "an" if self.kind[0] in "aeiou" else "a"
            what = f"{'part of ' * self.is_folder}{article} {self.kind}"
            return f"exists, and is not {what} that solekit remembers writing"
        if not written.is_unchanged(name, self.kind):
            return "was changed after solekit wrote it"
        return None if (self.folder / name).stat().st_mode & stat.S_IWUSR else "is write-protected"

    def _exists(self, name: str) -> bool:
        path = self.folder / name
        if not (above := next(p for p in path.parents if p.exists())).is_dir():
            raise SolekitError(f"{above} is a file, where a folder is needed.", _OTHER_NAME)
        if path.is_dir():
            raise SolekitError(f"{self._shown(name)} is a folder.", "Give the name of a file.")
        if path.exists() and not path.is_file():
            raise SolekitError(f"{self._shown(name)} is a device or a pipe.", "Give a file's name.")
        return path.exists()

    def _refuse_inputs(self, names: list[str], inputs: Iterable[Path]) -> None:
        at_stake = {_identity(self.folder / name): name for name in names}
        for file in inputs if at_stake else ():
            if name := at_stake.get(_identity(file)):
                raise SolekitError(f"{self._shown(name)} is among the inputs.", _OTHER_NAME)

    def _shown(self, name: str) -> Path:
        return self.named / name if self.is_folder else self.named


def _folder_rule(path: str | Path, kind: str, inputs: Iterable[object], force: bool) -> _Rule:
    if Path(path).exists() and not Path(path).is_dir():
        raise SolekitError(f"{path} is a file.", "Give the name of a folder to write into.")
    return _Rule(_place(path), Path(path), kind, _paths(inputs), force, is_folder=True)


@contextmanager
def _only(staged: AbstractContextManager[list[Path]]) -> Iterator[Path]:
    with staged as (path,):
        yield path


@contextmanager
def _stage_files(files: Mapping[Path, _Rule]) -> Iterator[list[Path]]:
    with ExitStack() as stack:
        staged = {
            place: stack.enter_context(scratch_folder(rule.folder)) / rule.named.name
            for place, rule in files.items()
        }
        yield list(staged.values())
        for place, rule in files.items():
            rule.check([place.name])
        for place, rule in files.items():
            Written(rule.folder).add({place.name: staged[place]}, rule.kind)
        move_into_place(staged)


@contextmanager
def _stage_folder(
    rule: _Rule, *, with_earlier: bool = False, amended: Collection[str] = ()
) -> Iterator[Path]:
    with scratch_folder(rule.folder) as scratch:
        yield scratch
        new = _relative(filter(Path.is_file, scratch.rglob("*")), scratch)
        replaced = rule.check(new - set(amended), with_earlier=with_earlier)
        written = Written(rule.folder)
        written.add({name: scratch / name for name in new - set(amended)}, rule.kind)
        # An amended file may be a link to the user's own, which is the one to change.
        places = {name: rule.folder / name for name in new}
        places |= {name: _place(places[name]) for name in new & set(amended)}
        outdated = [rule.folder / name for name in replaced if name not in new]
        move_into_place({place: scratch / name for name, place in places.items()}, outdated)
        if outdated:
            written.forget_missing()


def _place(path: str | Path) -> Path:
    """Where `path` really is, so that a link to a result stays a link."""
    return Path(os.path.realpath(path))


def _paths(inputs: Iterable[object]) -> list[Path]:
    # Unlike Path.exists, os.path.exists takes any text, however long.
    return [Path(each) for each in inputs if isinstance(each, str | Path) and os.path.exists(each)]  # noqa: PTH110


def _files_below(paths: Iterable[Path]) -> Iterator[Path]:
    """The files in those `paths` that are folders. Their own subfolders may be links."""
    for entry in (entry for path in paths if path.is_dir() for entry in path.iterdir()):
        yield from filter(Path.is_file, entry.rglob("*") if entry.is_dir() else [entry])


def _identity(path: Path) -> object:
    """The same for every name of a file. Some network drives number no files."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else _place(path)


def _relative(files: Iterable[Path], folder: Path) -> set[str]:
    return {file.relative_to(folder).as_posix() for file in files}
