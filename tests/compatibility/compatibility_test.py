"""That what was written against a release, or stored by it, keeps working. See docs/compatibility.md."""

import json
import re
import shutil
import unittest
from pathlib import Path

import abi
import interface
import samples
from brokers import mock_brokers, produce
from records import COMMAND, Record, frozen_files
from samples import EVENTS, FOLLOWER, JOBS, SOURCES, output_lines, rows_of, run_of
from workspace import (BORA, BUILD, CXX, HERE, INCLUDE_FOLDERS, LIBRARY, RELEASES, ROOT, Workspace, eventually,
                       output_of, workspace)


def unpack(space: Workspace, sample: str) -> None:
    archive = space.folder / "stored" / f"{sample}.tar.xz"
    assert archive.exists(), f"there is no {archive.name}; run {COMMAND}"
    shutil.unpack_archive(archive, space.folder)


def emitted(log: str) -> int:
    return int(re.findall(r"([\d,]+) emitted", log)[-1].replace(",", ""))


class Programs(unittest.TestCase):
    def test_no_frozen_file_has_changed(self) -> None:
        Record("frozen").require_kept(frozen_files(), "put the files back, and mend Bora")
        Record("frozen").require_listed(frozen_files())

    def test_they_run(self) -> None:
        for release in RELEASES:
            with workspace(release) as space:
                space.run("./run_api")
                space.bora("explain", "planned.yaml", "--", "events.csv")
                space.bora("sql", "-f", "planned.sql")
                (space.folder / "text").write_text("to be\n" * 10_000)
                self.assertEqual(space.bora("run", "word_count.so", "--", "text"), '{"word":"to","count":10000}\n')
                row = json.loads(space.bora("run", "sampled_count.so", "-c", "topology.seed=1", "--", "text"))
                self.assertTrue(8_000 < row["count_low"] < row["count"] < row["count_high"] < 12_000, row)


class Commands(unittest.TestCase):
    def test_they_work_with_an_installed_bora(self) -> None:
        for release in RELEASES:
            with workspace(release) as space:
                prefix = space.folder / "prefix"
                space.run("cmake", "--install", BUILD, "--prefix", prefix)
                space.environment["PATH"] = f"{prefix}/bin:{space.environment['PATH']}"
                space.environment["PKG_CONFIG_PATH"] = str(next(prefix.rglob("pkgconfig")))
                space.run("./commands.sh")


class Interface(unittest.TestCase):
    def test_nothing_has_vanished(self) -> None:
        record = Record("interface")
        with workspace(RELEASES[-1]) as space:
            facts = {*interface.command_facts(space), *interface.key_facts(space)}
            record.require_listed(facts)
            cluster = interface.Cluster(space)
            awaited = {fact for fact in record.facts if re.match("metric|json (?!POST)", fact)}

            def has_seen_all() -> bool:
                facts.update(cluster.look())
                return awaited <= facts

            eventually(has_seen_all)
            record.require_kept(facts | cluster.act(), "users' scripts need them, so bring them back")

    def test_the_record_leaves_nothing_out(self) -> None:
        self.assertEqual(interface.unguarded(Record("interface").facts), [], f"extend interface.py, and run {COMMAND}")


class Abi(unittest.TestCase):
    def setUp(self) -> None:
        self.record = Record(f"abi-{abi.version()}")
        self.assertTrue(self.record.facts, f"this ABI has no record; run {COMMAND}")
        self.toolchain = f"toolchain {abi.toolchain()}"
        if self.toolchain not in self.record.facts:
            self.skipTest(f"the record is not of the {self.toolchain}")

    def test_it_changes_only_with_its_number(self) -> None:
        facts = {self.toolchain, *abi.facts()}
        self.record.require_kept(facts, f"undo the change, or raise kAbiVersion and run {COMMAND}")
        self.record.require_listed(facts)

    def test_no_public_name_vanishes_whatever_the_number(self) -> None:
        Record("names").require_kept(abi.names(), "users' sources need them, so bring them back")
        Record("names").require_listed(abi.names())

    def test_the_library_exports_what_the_headers_leave_to_it(self) -> None:
        needed = abi.needed_symbols()
        self.assertLessEqual({"bora::LocalCluster::wait()", "typeinfo for bora::LineSpout"}, needed)
        public = {name for _, name, node in abi.exports(LIBRARY, "--demangle") if "PRIVATE" not in node}
        self.assertEqual(needed - public, set())


class Exports(unittest.TestCase):
    def test_the_library_has_a_version_and_a_soname(self) -> None:
        release = output_of(BORA, "--version").split()[1]
        self.assertEqual(LIBRARY.name, f"libbora.so.{abi.version()}.{release}")
        self.assertIn(f"soname: [libbora.so.{abi.version()}]", output_of("readelf", "--dynamic", LIBRARY))

    def test_only_the_public_api_is_public(self) -> None:
        names = [name for _, name, node in abi.exports(LIBRARY, "--demangle") if "PRIVATE" not in node]
        self.assertLessEqual({"typeinfo for bora::Error", "vtable for bora::LineSpout"}, set(names))
        public = re.compile(r"([a-z -]+ (for|to) )?bora::(?![^(]*(internal::|::Task::))")
        self.assertEqual([name for name in names if not public.match(name)], [])

    def test_the_rest_is_what_the_program_needs(self) -> None:
        libraries = output_of("ldd", "-r", BORA)
        self.assertEqual(Path(re.findall(r"libbora\S* => (\S+)", libraries)[0]).resolve(), LIBRARY.resolve())
        self.assertNotIn("undefined symbol", libraries)
        functions = {name for kind, name, node in abi.exports(LIBRARY) if "PRIVATE" in node and kind in "TW"}
        used = set(re.findall(r"(\w+)@BORA_PRIVATE", output_of("nm", "--dynamic", "--undefined-only", BORA)))
        # A few are for parts of the program's archives that the linker leaves out.
        self.assertLess(len(functions - used), len(used) / 10, functions - used)

    def test_the_program_refuses_the_library_of_another_release(self) -> None:
        with workspace(RELEASES[-1]) as space:
            other = re.sub(rb"(?<=BORA_PRIVATE_)\d", b"x", LIBRARY.read_bytes())
            (space.folder / f"libbora.so.{abi.version()}").write_bytes(other)
            result = space.attempt("env", f"LD_LIBRARY_PATH={space.folder}", BORA, "--version")
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, "version `BORA_PRIVATE_.*' not found")

    def test_find_package_takes_any_later_release(self) -> None:
        with workspace(RELEASES[-1]) as space:
            for wanted, verdict in (("0.0", "TRUE"), (RELEASES[0], "TRUE"), ("999", "FALSE")):
                (space.folder / "ask.cmake").write_text(f"""set(PACKAGE_FIND_VERSION {wanted})
                    include("{BUILD}/bora-config-version.cmake")
                    message(${{PACKAGE_VERSION_COMPATIBLE}})""")
                self.assertEqual(space.run("cmake", "-P", "ask.cmake").stderr.strip(), verdict)


class Fetched(unittest.TestCase):
    def test_a_projects_settings_do_not_hide_the_library(self) -> None:
        with workspace(RELEASES[-1]) as space:
            space.bora("new", "mine")
            space.run("cmake", "-S", "mine", "-B", "out", "-G", "Ninja", "-DBORA_GIT_URL=unused",
                      f"-DFETCHCONTENT_SOURCE_DIR_BORA={ROOT}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                      "-DCMAKE_CXX_VISIBILITY_PRESET=hidden", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
            units = json.loads((space.folder / "out/compile_commands.json").read_text())
            affected = {Path(it["file"]).name for it in units if re.search("-flto|-fvisibility=hidden", it["command"])}
            self.assertEqual(affected, {"split_test.cpp", "topology.cpp"})


class OtherReleases(unittest.TestCase):
    """Builds other_release.cpp against stand-ins for the headers and libraries of other releases."""

    def build(self, space: Workspace, name: str, *options: str | Path) -> None:
        space.run(CXX, "-std=c++20", "-shared", "-fPIC", "-o", name, "-Wl,--no-as-needed", *options)

    def stand_in(self, space: Workspace, name: str, soname: int, node: str) -> Path:
        """A libbora that has `bora::addedLater`. Its folder is on no path, as on a machine without that release."""
        folder = space.folder / name
        folder.mkdir()
        (folder / "new.cpp").write_text("namespace bora { void addedLater() {} }")
        (folder / "map").write_text(f"{node} {{ *; }};")
        self.build(space, f"{name}/libbora.so", folder / "new.cpp",
                   f"-Wl,-soname,libbora.so.{soname},--version-script={folder}/map")
        return folder / "libbora.so"

    def compile(self, space: Workspace, name: str, *options: str) -> None:
        space.run(CXX, "-std=c++20", "-fPIC", "-c", *options, *(f"-I{folder}" for folder in INCLUDE_FOLDERS),
                  HERE / "other_release.cpp", "-o", name)

    def test_a_topology_loads_or_is_told_to_rebuild(self) -> None:
        now = int(abi.version())
        with workspace(RELEASES[-1]) as space:
            header = (ROOT / "topology-api/include/bora/entry_point.hpp").read_text()
            (space.folder / "raised/bora").mkdir(parents=True)
            (space.folder / "raised/bora/entry_point.hpp").write_text(
                header.replace(f"kAbiVersion = {now}", f"kAbiVersion = {now + 1}"))
            self.compile(space, "today.o")
            self.compile(space, "raised.o", "-Iraised")
            (space.folder / "call.cpp").write_text("namespace bora { void addedLater(); void use() { addedLater(); } }")
            (space.folder / "make.cpp").write_text("namespace bora { struct Later { virtual void f(); } later; }")
            other_soname = self.stand_in(space, "other", now + 1, f"BORA_{now + 1}")
            later = self.stand_in(space, "later", now, f"BORA_{now}")
            private = self.stand_in(space, "private", now, "BORA_PRIVATE_999.0.0")

            loading: dict[str, list[str | Path]] = {"rebuilt": ["today.o", LIBRARY], "unlinked": ["today.o"]}
            refused: dict[str, tuple[list[str | Path], str]] = {
                "stamp": (["raised.o", "call.cpp", other_soname], f"compiled for Bora's ABI {now + 1}"),
                "soname": (["today.o", other_soname], f"libbora.so.{now + 1}"),
                "symbol": (["today.o", "call.cpp", later], "bora::addedLater"),
                "unlinked-symbol": (["today.o", "call.cpp"], "bora::addedLater"),
                "unlinked-class": (["today.o", "make.cpp"], "vtable for bora::Later"),
                "internal": (["today.o", "call.cpp", private], "BORA_PRIVATE_999"),
            }
            space.bora("cluster", "up", "--supervisors", "1")
            for name, (inputs, cause) in refused.items():
                self.build(space, f"{name}.so", *inputs)
                for command in (["run"], ["submit", "--name", name]):
                    result = space.attempt(BORA, *command, f"{name}.so")
                    self.assertEqual(result.returncode, 1, result)
                    self.assertRegex(result.stderr, f"{cause}.*rebuild it")
            self.assertEqual(space.json("list"), [])
            for name, inputs in loading.items():
                self.build(space, f"{name}.so", *inputs)
                self.assertIn("1 emitted", space.run(BORA, "run", f"{name}.so").stderr)
                space.bora("submit", f"{name}.so", "--name", name, "--wait")


class StoredRuns(unittest.TestCase):
    """Each sample was killed halfway. The rest of the run must leave exactly what a whole one does."""

    maxDiff = 4_000

    def test_jobs_go_on_from_their_checkpoints(self) -> None:
        for release, job in ((release, job) for release in RELEASES for job in JOBS):
            with self.subTest(release=release, job=job), workspace(release) as fresh:
                whole_count = emitted(fresh.run(BORA, *run_of(job)).stderr)
                for store in ("memory", "rocksdb"):
                    with workspace(release) as space:
                        unpack(space, job)
                        count = emitted(space.run(BORA, *run_of(job, f"topology.state.provider={store}")).stderr)
                        self.assertTrue(0 < count < whole_count * 0.9, f"{count} of {whole_count} were left to do")
                        lines, expected = output_lines(space), (space.folder / "expected").read_text().splitlines()
                        self.assertCountEqual(rows_of(lines).items(), rows_of(output_lines(fresh)).items())
                        self.assertCountEqual(rows_of(lines, with_bounds=False).items(),
                                              rows_of(expected, with_bounds=False).items())

    def test_endless_queries_go_on_with_a_grown_file_and_a_new_one(self) -> None:
        for release in RELEASES:
            with workspace(release) as space:
                unpack(space, FOLLOWER)
                expected = rows_of((space.folder / "expected").read_text().splitlines())
                samples.give_events(space, "first.csv", 0, EVENTS * 3 // 4)
                samples.give_events(space, "second.csv", EVENTS * 3 // 4, EVENTS)
                with space.running(*run_of(FOLLOWER)) as process:
                    eventually(lambda: rows_of(output_lines(space)) == expected or process.poll() is not None)
                self.assertCountEqual(rows_of(output_lines(space)).items(), expected.items())

    def test_kafka_and_a_compressed_file_go_on(self) -> None:
        for release in RELEASES:
            with workspace(release) as space, mock_brokers() as brokers:
                unpack(space, SOURCES)
                samples.give_unread_record(brokers)
                samples.give_first_records(brokers)
                produce(brokers, "events-old", 1, range(EVENTS // 2, EVENTS * 3 // 4))
                produce(brokers, "events-new", 0, range(EVENTS * 3 // 4, EVENTS))
                # A spout that took this for its first start would read nothing.
                space.bora(*run_of(SOURCES, f"brokers={brokers}", "finish=true"))
                self.assertCountEqual(map(json.loads, output_lines(space)),
                                      [row for n in range(EVENTS) for row in ({"value": str(n)}, {"id": n})])


class StoredClusters(unittest.TestCase):
    """From ZooKeeper's own files, Nimbus's code bundles and the state folder. All ports and supervisors are new."""

    def finish(self, space: Workspace, name: str) -> list[str]:
        space.bora("submit", f"{name}.yaml", "--name", name, "--replace", "--resource", "events.csv")
        if space.json("describe", name)["status"] == "INACTIVE":
            space.bora("activate", name)
        self.assertTrue(eventually(lambda: space.json("describe", name)["status"] == "FINISHED"))
        return [line for line in space.bora("logs", name).splitlines() if line.startswith("{")]

    def test_topologies_go_on_as_they_were(self) -> None:
        for release in RELEASES:
            with workspace(release) as space:
                unpack(space, "cluster")
                counts = space.bora("run", "counts.yaml").splitlines()
                resumed = space.run(BORA, "run", "counts.yaml", "--from", "savepoint", "-c", "state.dir=state")
                self.assertCountEqual(resumed.stdout.splitlines(), counts)
                self.assertLess(emitted(resumed.stderr), EVENTS)

                samples.start_cluster(space)
                for name in ("copy", "counts", "job"):
                    self.assertEqual(space.json("describe", name)["status"], "INACTIVE")
                    self.assertTrue(eventually(lambda: space.attempt(BORA, "explain", name).returncode == 0), name)
                executors = {it["name"]: it["executors"] for it in space.json("describe", "counts")["components"]}
                self.assertEqual(executors["count"], 3)
                self.assertEqual(space.json("log-level", "counts")[0]["level"], "debug")
                goal = ("goal", "counts", "mean", "--json")
                self.assertTrue(eventually(lambda: re.search(r'"error": ?0.07\b', space.attempt(BORA, *goal).stdout)))
                self.assertCountEqual(self.finish(space, "counts"), counts)
                self.assertLess(space.json("describe", "counts")["counts"]["emitted"], EVENTS)
                ids = [json.loads(line)["id"] for line in self.finish(space, "copy")]
                self.assertEqual(ids, list(range(max(ids[0], 1), EVENTS)))


if __name__ == "__main__":
    unittest.main()
