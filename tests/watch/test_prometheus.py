"""The metrics, the alert rules and the dashboard's queries, before a real Prometheus."""
import json
import socket
import subprocess
from urllib.error import URLError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

from federation import ROOT, DemoTest, wait_until

MONITORING = ROOT / "deploy" / "monitoring"


def fetch(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.read()


class Prometheus(DemoTest):
    def start_prometheus(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        settings = self.folder / "prometheus.yml"
        settings.write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(MONITORING / "alerts.yml")],
            "scrape_configs": [{"job_name": "ferry", "static_configs": [{"targets": [urlsplit(self.url).netloc]}]}],
        }))
        self.start("prometheus", f"--config.file={settings}", f"--web.listen-address={self.address}",
                   f"--storage.tsdb.path={self.folder}/series", "--log.level=error")

    def query(self, expression):
        try:
            answer = fetch(f"http://{self.address}/api/v1/query?{urlencode({'query': expression})}")
        except URLError:
            return []
        return [series["metric"] for series in json.loads(answer)["data"]["result"]]

    def test_promtool_accepts_the_metrics_and_the_rules(self):
        subprocess.run(["promtool", "check", "metrics"], input=fetch(self.url + "metrics"), check=True)
        subprocess.run(["promtool", "check", "rules", MONITORING / "alerts.yml"], check=True)

    def test_every_panel_has_data_and_a_cut_link_fires_its_alert(self):
        self.start_prometheus()
        for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
            for target in panel["targets"]:
                with self.subTest(panel["title"]):
                    wait_until(lambda: self.query(target["expr"].replace("$gateway", urlsplit(self.url).netloc)))
        self.assertEqual(self.query("ALERTS"), [])

        self.shell("ferry drain north")
        self.cut_link_to("north")
        self.cut_link_to("west")
        wait_until(lambda: self.query('ALERTS{alertstate="firing"}'), seconds=120)
        self.assertEqual([(alert["alertname"], alert["peer"]) for alert in self.query("ALERTS")],
                         [("FerryLinkDown", "west")])
