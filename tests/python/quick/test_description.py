"""Real replies against /api/v1/openapi.json, and the Python package against it too."""
import dataclasses
import inspect
import json
import re

import httpx
import jsonschema

import ferry
import ferry.records
from support.gateways import PATIENCE, ROOT, Gateway, GatewayTest, section, until_exists, wait_until


def strict(schema, description):
    """Returns the schema with its references and `allOf` merged in, and with each object closed to other fields."""
    if isinstance(schema, list):
        return [strict(item, description) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        _, _, kind, name = schema["$ref"].split("/")
        return strict(description["components"][kind][name], description)
    schema = {key: strict(value, description) for key, value in schema.items()}
    if "allOf" in schema:
        schema = {"type": "object", "required": [name for part in schema["allOf"] for name in part["required"]],
                  "properties": {name: one for part in schema["allOf"] for name, one in part["properties"].items()}}
    return {"additionalProperties": False, **schema} if "properties" in schema else schema


class Description(GatewayTest):
    @classmethod
    def prepare(cls):
        cls.west = Gateway(cls.site, "west")
        cls.east.send_jobs_to(cls.west)
        cls.east.append("lsb.resources", section("Limit", "NAME = one", "PROJECTS = small", "FWD_JOBS = 1"))
        cls.west.start()

    def setUp(self):
        self.http = self.enter(httpx.Client(base_url=self.east.url, trust_env=False, timeout=PATIENCE))
        self.token = self.east.token()
        self.description = self.http.get("/api/v1/openapi.json").json()
        self.paths = strict(self.description["paths"], self.description)
        self.schemas = strict(self.description["components"]["schemas"], self.description)
        self.exercised = set()

    def validate(self, value, schema):
        jsonschema.Draft202012Validator.check_schema(schema)
        jsonschema.Draft202012Validator(schema).validate(value)

    def ask(self, method, route, status=200, *, id="", body=None, token=None, key=None, until=None, **query):
        """Checks a request and its reply. `until` ends a stream once it has sent that."""
        path = route if route.startswith("/") else "/api/v1/" + route
        operation = self.paths[path][method.lower()]
        token = self.token if token is None else token
        headers = {name: value for name, value in [("Authorization", token and f"Bearer {token}"),
                                                   ("Idempotency-Key", key)] if value}
        with self.http.stream(method, path.format(id=id), params=query, json=body, headers=headers) as reply:
            text = ""
            for piece in reply.iter_text():
                text += piece
                if until and until in text and text.endswith("\n\n"):
                    break
        self.assertEqual(reply.status_code, status, text)
        if reply.is_success:
            self.assertLessEqual(set(query), {parameter["name"] for parameter in operation.get("parameters", [])})
            if body is not None:
                self.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
            if not token:
                self.assertIn({}, operation["security"] or [{}])
        name = str(status) if reply.is_success else "default"
        self.exercised.add((path, method.lower(), name))
        described = operation["responses"][name]
        for header in (header for header in reply.headers if header.startswith("ferry-")):
            self.validate(json.loads(reply.headers[header]), described["headers"][header.title()]["schema"])
        kind = reply.headers["Content-Type"].partition(";")[0]
        value = json.loads(text) if kind == "application/json" else text
        self.validate(value, described["content"][kind].get("schema", {}))
        return value

    def submit(self, status=201, key=None, **body):
        return self.ask("POST", "jobs", status, body=body, key=key).get("id")

    def test_every_operation_answers_as_described(self):
        self.east.await_link(self.west)
        start = self.enter(self.client.events()).last_id
        script = "trap '' USR1; echo ready; " + until_exists(self.path())
        running = self.submit(script=script, project="small", clusters="west", memory_bytes=10**8, group="/g",
                              memory_limit_bytes=10**9, run_limit_seconds=600, cwd=str(self.work))
        self.assertEqual(next(self.client.job(running).follow(timeout=PATIENCE)), "ready\n")
        blocked = self.submit(command=["true"], project="small", clusters="west")
        array = self.submit(command=["true"], array="1-3", array_limit=1, hold=True, key="a")
        self.assertEqual(self.submit(200, command=["true"], array="1-3", array_limit=1, hold=True, key="a"), array)

        # Each of these waits for a part of the replies that would otherwise be empty, and so go unchecked.
        wait_until(lambda: (self.ask("GET", "jobs/{id}", id=running)["use"] or {}).get("history"))
        wait_until(lambda: self.ask("GET", "jobs/{id}", id=blocked)["reasons"])
        wait_until(lambda: all(self.ask("GET", "status").values()))
        wait_until(lambda: self.ask("GET", "history")["samples"])
        for route in "clusters", "queues", "limits":
            self.assertTrue(all(self.ask("GET", route).values()))
        for route in "me", "openapi.json", "/metrics", "/healthz":
            self.ask("GET", route)
        for token in None, "":
            self.assertEqual(len(self.ask("GET", "jobs", token=token)["jobs"]), 3)
            self.assertTrue(self.ask("GET", "jobs", token=token, array=array, limit=2)["next"])
            self.ask("GET", "jobs/{id}", id=array, token=token)
        self.assertEqual(self.ask("GET", "jobs/{id}/output", id=running, stream="stdout", offset=1), "eady\n")

        self.ask("PATCH", "jobs/{id}", id=blocked, body={"name": "other", "run_limit_seconds": None})
        self.ask("POST", "jobs/{id}/signal", id=running, body={"signal": "USR1"})
        for action in "hold", "resume", "kill":
            self.ask("POST", "jobs/{id}/" + action, id=blocked)
        self.path().touch()
        self.ask("GET", "jobs/{id}/output", id=running, follow=True)
        self.client.job(running).wait(PATIENCE)
        self.assertTrue(self.ask("GET", "jobs/{id}", id=running)["efficiency"])
        self.ask("GET", "jobs", history=True, state="DONE,EXIT")
        self.check_events(start)
        self.check_failures(held=array, unstarted=blocked)
        self.ask("POST", "jobs/{id}/requeue", id=running, body={"hold": True})

        described = {(path, method, status) for path, methods in self.paths.items()
                     for method, operation in methods.items() for status in operation["responses"]}
        self.assertEqual(described - self.exercised, set())

    def check_events(self, start):
        text = self.ask("GET", "events", after=start, until='"DONE"')
        text += self.ask("GET", "events", after=2**62, until="reset")
        events = re.findall(r"id: \d+\nevent: (\w+)\ndata: (.*)\n\n", text)
        self.assertEqual(len(events), text.count("event: "))
        self.assertEqual({kind for kind, _ in events}, {"ready", "job", "reset"})
        for kind, data in events:
            self.validate(json.loads(data), self.schemas["Event"] if kind == "job" else {"const": {}})

    def check_failures(self, held, unstarted):
        for path, methods in self.paths.items():
            for method in (method for method in methods if methods[method].get("security") != []):
                self.ask(method.upper(), path, 401, id=held, token="wrong")
        self.http.headers["Sec-Fetch-Site"] = "cross-site"
        self.ask("GET", "openapi.json", 403)
        del self.http.headers["Sec-Fetch-Site"]
        self.ask("GET", "jobs", 400, colour="red")
        self.ask("POST", "jobs/{id}/kill", 403, id=held, token=self.east.token("--read-only"))
        self.ask("GET", "jobs/{id}", 404, id=999)
        self.ask("POST", "jobs/{id}/kill", 409, id=unstarted)
        self.ask("GET", "jobs/{id}/output", 410, id=unstarted)
        self.submit(422, command=["true"], queue="nowhere")

    def test_a_field_that_is_not_described_fails(self):
        record = self.ask("GET", "status")
        for wrong in {**record, "more": 1}, {**record, "totals": {**record["totals"], "more": 1}}:
            self.assertRaises(jsonschema.ValidationError, self.validate, wrong, self.schemas["Status"])

    def test_the_package_has_the_described_fields(self):
        self.assertEqual(set(inspect.signature(ferry.Client.submit).parameters) - {"self", "key"},
                         set(self.schemas["Submission"]["properties"]))
        self.assertEqual({field.name for field in dataclasses.fields(ferry.Event)} - {"job_id"},
                         set(self.schemas["Event"]["properties"]))
        for name in "ExplainedJob Array Requested Use Efficiency Details Cluster Queue Tally Limit".split():
            record = getattr(ferry.records, name)
            self.assertEqual(set(record.__annotations__), set(self.schemas[name]["properties"]), name)
            self.assertEqual(record.__required_keys__, set(self.schemas[name]["required"]), name)

    def test_the_package_has_the_version_of_the_programs(self):
        self.assertIn(f"project(Ferry VERSION {ferry.__version__} ", (ROOT / "CMakeLists.txt").read_text())
