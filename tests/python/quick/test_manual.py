"""The examples of the manual, as they are printed."""
import os
import re
import subprocess
import sys

from support.gateways import PATIENCE, ROOT, GatewayTest, run


def examples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / "user" / page).read_text())


class Manual(GatewayTest):
    def test_the_python_examples_run(self):
        variables = {"FERRY_URL": self.east.url, "FERRY_TOKEN": self.east.token(),
                     "PYTHONPATH": os.environ["PYTHONPATH"]}
        printed = run([sys.executable, "-B", "-c", "\n".join(examples("python.md", "python"))],
                      env=variables, cwd=self.work)
        self.assertRegex(printed, r"(?s)^Hello\n.*no-such-queue.*\n7\.485.*ZeroDivisionError.*\neast\n$")

    def test_the_curl_examples_run(self):
        # With a pipe, the test would wait for a curl that still follows events. That ends with the gateway.
        with open(self.path("log"), "w") as log:
            shell = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", "\n".join(examples("api.md", "sh"))],
                                   env={**self.east.environment, "FERRY_URL": self.east.url}, cwd=self.work,
                                   stdout=log, stderr=log, timeout=PATIENCE)
        printed = self.path("log").read_text()
        self.assertEqual(shell.returncode, 0, printed)
        self.assertIn('"read_only":false', printed)
        self.assertIn("\n14\n", printed)
        self.assertNotIn('"error":"', printed)
