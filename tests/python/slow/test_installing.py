"""Installing with pip, and running away from the checkout. The dependencies are the system's, so nothing is fetched."""
import shutil
import sys

from support.gateways import ROOT, GatewayTest, run

PROGRAM = """
import importlib.metadata, os, ferry
with ferry.Executor() as executor:
    print(*executor.map(lambda x: x + 1, [1, 2]))
print("Ferry", importlib.metadata.version("ferry"))
print(os.path.dirname(ferry.__file__), "py.typed" in os.listdir(ferry.__path__[0]))
"""


class Installing(GatewayTest):
    def setUp(self):
        """Copies the checkout as it is now, since pip writes in it and git knows only what is committed."""
        self.checkout = self.path("checkout")
        names = run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT)
        for name in names.split("\0"):
            if (ROOT / name).is_file():
                (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.checkout / name)
        for words in ["init"], ["add", "."], ["-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-m."]:
            self.git(*words)

    def git(self, *words):
        return run(["git", "-C", self.checkout, *words], env=self.east.environment)

    def install_and_run(self, source):
        target = self.path("installed")
        run([sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-deps",
             "--target", target, source], cwd=self.checkout, env=self.east.environment)
        self.assertEqual(self.git("status", "--porcelain"), "")
        self.assertFalse((self.checkout / "build").exists())
        shutil.rmtree(self.checkout)
        printed = run([sys.executable, "-c", PROGRAM], cwd="/", env={**self.east.environment, "PYTHONPATH": target})
        self.assertEqual(printed, f"2 3\n{self.east.shell('ferry --version')}{target}/ferry True\n")

    def test_from_the_checkout(self):
        self.install_and_run(".")

    def test_from_a_git_url(self):
        self.install_and_run(f"git+file://{self.checkout}")
