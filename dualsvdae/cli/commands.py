"""What each command does. Results go to standard output, and progress to standard error."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from dualsvdae.data import Roles, read, read_ids
from dualsvdae.detection.flags import FalseAlarmRate, FalseDiscoveryRate, Flags, OutsideSpheres, Rule, TopN
from dualsvdae.errors import GraphInputError, SettingsError
from dualsvdae.files import atomic
from dualsvdae.graph import Graph
from dualsvdae.settings import Settings, resolve
from dualsvdae.workspace import exports
from dualsvdae.workspace.store import Store

if TYPE_CHECKING:
    from dualsvdae.detection.detector import DualSVDAE
    from dualsvdae.detection.result import Result
    from dualsvdae.model.training import Progress


def inspect(args: Namespace) -> None:
    reading = read(*args.files, roles=_roles(args))
    roles = {name: value for name, value in asdict(reading.roles).items() if value not in (None, ())}
    if args.json:
        columns = [feature.name for feature in reading.graph.columns]
        print(json.dumps({**reading.report.to_dict(), "roles": roles, "columns": columns}, indent=2))
    else:
        print(*reading.report.lines(), sep="\n")
        print(
            *(f"{name.replace('_', ' ')}: {value}" for name, value in roles.items() if value != ""), sep="\n"
        )


def score(args: Namespace) -> None:
    settings = _settings(args)
    inputs = {Path(one).resolve() for one in (*args.files, args.normal, args.anomalous) if one}
    if args.out and args.out.resolve() in inputs:
        raise SettingsError(f"--out {args.out} would overwrite an input file. Choose another name.")
    if args.model and (args.normal or args.normal_class or args.anomalous):
        raise SettingsError("--model scores without training, so it takes no known nodes. Leave one out.")
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        _score_together(settings, args)
        return
    reading = read(*args.files, roles=_roles(args))
    graph = reading.graph
    say(*["The demo network is synthetic."] * graph.synthetic, *reading.report.lines())
    if args.model:
        result = Store().open(args.model).apply_to(graph, args.device)
    else:
        from dualsvdae.detection.detector import DualSVDAE

        result = _train(DualSVDAE(**asdict(settings), device=args.device), graph, args)
    flags = _flag(result, args)
    if args.save is not None:
        say(f"Saved as {Store().save(result, args.save, flags.rule, args.normal_class).name!r}.")
    if args.out or args.save is None:
        exports.write_csv(result, flags, args.out or sys.stdout.buffer, flagged_only=args.flagged_only)


def _score_together(settings: Settings, args: Namespace) -> None:
    """As one rank of a torchrun job. The run is always saved."""
    from dualsvdae.devices import choose_device
    from dualsvdae.distributed import job, ranks, reading

    if args.model:
        raise SettingsError(
            "--model runs on one machine. Leave it out, or start the command without torchrun."
        )
    with ranks.joined(choose_device(args.device)):
        name, part = reading.read_share(args.files, _roles(args))
        detector = job.SharedDualSVDAE(**asdict(settings), device=args.device)
        detector.part = part
        result = _train(detector, job.outline(name, part), args)
        flags = _flag(result, args)
        with job.saving(part, result, args.save, flags.rule, args.normal_class):
            if args.out and _is_first_rank():
                exports.write_csv(result, flags, args.out, flagged_only=args.flagged_only)
            elif args.out:  # the first rank needs this one's rows for its reasons
                result.table(flags, flags.nodes if args.flagged_only else None)
        say("Saved the run; `dualsvdae runs` lists it.")


def runs(args: Namespace) -> None:
    for run in Store().runs():
        print(f"{run.name}\t{run.graph_name}\t{run.nodes} nodes\t{run.created}\t{run.id}")


def export(args: Namespace) -> None:
    store = Store()
    run = store.info(args.name)
    result, verdicts = store.open(run.id), store.verdicts(run.graph_key).current()
    flags = result.flag(_rule(args) or run.rule)
    match args.out.suffix.lower():
        case ".csv":
            exports.write_csv(result, flags, args.out, verdicts, flagged_only=args.flagged_only)
        case ".graphml":
            exports.write_graphml(result, flags, args.out, verdicts)
        case ".html":
            from dualsvdae.views.report import report_html

            with atomic(args.out) as draft:
                draft.write_text(report_html(result, flags, verdicts, run.name), encoding="utf-8")
    say(f"Wrote {args.out}.")


def say(*lines: str) -> None:
    if _is_first_rank():
        print(*lines, sep="\n", file=sys.stderr)


def _is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _train(detector: DualSVDAE, graph: Graph, args: Namespace) -> Result:
    from dualsvdae.devices import choose_device, describe_device

    say(f"Preset {detector.preset} on {describe_device(choose_device(args.device))}.")
    normal = _ids(graph, args.normal) if args.normal_class is None else graph.ids_in_class(args.normal_class)
    stages = set()

    def report(progress: Progress) -> None:
        if progress.stage not in stages:
            stages.add(progress.stage)
            say(f"{progress.stage}…")
        if progress.stage == "Training" and progress.epoch % max(progress.epochs // 4, 1) == 0:
            say(f"  epoch {progress.epoch} of {progress.epochs}: loss {progress.loss:.4g}")

    return detector.fit(graph, normal, _ids(graph, args.anomalous), callback=report).result_


def _ids(graph: Graph, path: Path | None) -> list[str]:
    ids = read_ids(path) if path else []
    try:
        graph.positions(ids)
    except GraphInputError as error:
        raise GraphInputError(f"{path}: {error}") from None
    return ids


def _flag(result: Result, args: Namespace) -> Flags:
    """Apply the rule, and say what came of it."""
    flags = result.flag(_rule(args))
    lines = [*result.notes, f"Flagged {flags.count:,} of {result.graph.n_nodes:,} nodes by {flags.rule}."]
    if isinstance(flags.rule, TopN) and len(result.normal):
        try:
            result.flag(FalseAlarmRate())
        except SettingsError as too_few:
            lines.append(str(too_few))
    elif not len(result.calibration):
        found = result.tail_break
        lines.append(
            f"The top {found:,} scores break away from the rest."
            if found
            else "No scores break away from the rest."
        )
    if metrics := result.metrics(result.graph.truth(args.normal_class), flags):
        lines.append(f"On labelled nodes not fitted: AUC {100 * metrics.auc:.1f}, AP {100 * metrics.ap:.1f}.")
    say(*lines)
    return flags


def _roles(args: Namespace) -> Roles:
    return Roles(**{role.name: getattr(args, role.name) for role in fields(Roles)})


def _settings(args: Namespace) -> Settings:
    return resolve(**{one.name: vars(args)[one.name] for one in fields(Settings) if one.name in args})


def _rule(args: Namespace) -> Rule | None:
    if args.top is not None:
        return TopN(args.top)
    if args.false_alarm_rate:
        return FalseAlarmRate(args.false_alarm_rate)
    if args.false_discovery_rate:
        return FalseDiscoveryRate(args.false_discovery_rate)
    return OutsideSpheres() if args.outside_spheres else None
