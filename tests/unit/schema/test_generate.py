"""Runs schema/wire/generate.py on a copy of the headers, changed as a contributor might change them."""
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


class Generator(unittest.TestCase):
    def setUp(self):
        self.copy = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in ("schema", "platform"):
            shutil.copytree(ROOT / folder, self.copy / folder)

    def generate(self, header, old, new):
        path = self.copy / "schema" / header
        self.assertEqual(path.read_text().count(old), 1)
        path.write_text(path.read_text().replace(old, new))
        return subprocess.run([sys.executable, self.copy / "schema/wire/generate.py", self.copy],
                              capture_output=True, text=True)

    def test_a_member_added_at_the_front_takes_the_next_free_number(self):
        result = self.generate("job.h", "struct ClusterChoice {", "struct ClusterChoice {\n  Seconds patience{};")
        self.assertEqual(result.stderr, "")
        self.assertIn("cluster @0 :Data;\n  preference @1 :UInt32;\n  excluded @2 :Bool;\n  patience @3 :Int64;",
                      (self.copy / "wire.capnp").read_text())

    def test_a_change_that_old_data_would_not_survive_is_refused(self):
        for header, old, new, cause in [
            ("records.h", "  WallTime asOf;", "  Seconds asOf;", "PastUse must keep asOf:WallTime"),
            ("job.h", "  bool excluded = false;", "", "ClusterChoice must keep excluded:bool"),
            ("edits.h", "  InForce,", "  Proposed,\n  InForce,", "EditStatus must begin with inForce"),
            ("edits.h", "  std::string basis;", "  std::string basis;\n  float weight = 0;", "float cannot be"),
        ]:
            with self.subTest(cause):
                self.setUp()
                result = self.generate(header, old, new)
                self.assertEqual(result.returncode, 1)
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
