"""What is done with an open HDF5 file: by h5py's interface, or by pynwb on top of it."""

from __future__ import annotations

from collections import Counter
from typing import Any, Callable

from . import frames, urls
from .measure import measure, verify
from .run import BadInput, Run, Skip

Source = Callable[[Run], Any]
Driver = Callable[[Run], None]


def walk(file: Any) -> Counter[str]:
    """Opens every group and dataset and reads every attribute, as `netbench read` does."""
    counts: Counter[str] = Counter()
    pending, seen = [file], set()
    while pending:
        member = pending.pop()
        if member.id in seen:
            continue
        seen.add(member.id)
        counts["attributes"] += len(dict(member.attrs.items()))
        is_group = hasattr(member, "keys")
        counts["groups" if is_group else "datasets"] += 1
        for name in reversed(list(member.keys())) if is_group else ():
            # By name, because LINDI's links are of its own classes.
            if type(member.get(name, getlink=True)).__name__.endswith("HardLink"):
                pending.append(member[name])
    return counts


def end_opening(run: Run) -> None:
    run.phase("verify" if run.options.verify else "exit")


def report_contents(run: Run, counts: Counter[str]) -> None:
    end_opening(run)
    for name in "groups", "datasets", "attributes":
        run.metric(name, counts[name])


def find_dataset(file: Any, name: str) -> Any:
    dataset = file.get(name)
    if not hasattr(dataset, "shape"):
        raise BadInput(f"the file has no dataset '{name}'; `netbench read` suggests names")
    return dataset


def check_filters(dataset: Any) -> None:
    import h5py

    if isinstance(dataset.id, h5py.h5d.DatasetID):
        for number, _ in frames.filters_of(dataset):
            if not h5py.h5z.filter_avail(number):
                raise Skip(f"install hdf5plugin for HDF5 filter {number}")


def use_dataset(run: Run, dataset: Any) -> None:
    options = run.options
    is_direct = options.method == "direct" or bool(options.threads)
    if not is_direct:
        check_filters(dataset)
    if options.verify:
        verify(run, dataset)
    elif is_direct or options.processes or options.batch:
        if options.warm:
            raise Skip("--warm is for a plain read, without --method, --processes or --batch")
        frames.measure_frames(run, dataset, is_direct)
    else:
        measure(run, dataset, dataset.chunks)


def use_file(run: Run, file: Any) -> None:
    if run.options.only_opens():
        report_contents(run, walk(file))
    if run.options.dataset:
        use_dataset(run, find_dataset(file, run.options.dataset))


def use_nwb(run: Run, file: Any) -> None:
    import pynwb

    session = run.resources.enter_context(pynwb.NWBHDF5IO(file=file, mode="r")).read()
    if run.options.only_opens():
        end_opening(run)
        run.metric("objects", len(session.objects))
    if run.options.dataset:
        path = "/" + run.options.dataset.strip("/")
        fields = (field for item in session.objects.values() for field in item.fields.values())
        arrays = (field for field in fields if hasattr(field, "shape"))
        dataset = next((array for array in arrays if getattr(array, "name", None) == path), None)
        if dataset is None:
            raise BadInput(f"no object of the NWB file holds a dataset '{path}'")
        use_dataset(run, dataset)


def open_hdf5(run: Run, source: Source) -> Any:
    if urls.index_form(run, run.options.url):
        raise Skip(f"{run.options.reader} reads the HDF5 file itself, not an index")
    return source(run)


def h5py_on(source: Source) -> Driver:
    return lambda run: use_file(run, open_hdf5(run, source))


def pynwb_on(source: Source) -> Driver:
    return lambda run: use_nwb(run, open_hdf5(run, source))
