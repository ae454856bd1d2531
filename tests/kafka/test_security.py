"""TLS and SASL, against the broker's own listeners."""

import pytest

from tests.support.command import CONVERSATION, run, run_json


def login(secure, mechanism):
    return [
        "--broker",
        secure["SASL_SSL"],
        "--tls-ca",
        secure["cert"],
        "--sasl-user=ann",
        f"--sasl-mechanism={mechanism}",
    ]


def test_every_client_of_the_service_logs_in(app, secure, tmp_path):
    (password := tmp_path / "password").write_text(secure["password"] + "\n")
    flags = [*login(secure, "scram-sha-512"), "--sasl-password-file", password]
    worker = app.serve(*flags, "--log-level=debug")
    run("feed", CONVERSATION, *app.flags, *flags)
    app.settle(records=1)
    assert run_json("watch", "--once", *app.flags, *flags)[0]["entries"]
    worker.terminate()
    assert secure["password"] not in worker.output + str(app.statuses())


@pytest.mark.parametrize("way", ["plain", "scram-sha-256", "certificate"])
def test_other_ways_in(app, secure, way):
    flags = login(secure, way)
    if way == "certificate":
        flags = ["--broker", secure["SSL"], "--tls-ca", secure["cert"], "--tls-cert", secure["cert"]]
        flags += ["--tls-key", secure["key"]]
    record = '{"type": "tweet", "user": "ann", "time": 1700000000}\n'
    run("feed", "-", *app.flags, *flags, input=record, env={"SOCINF_SASL_PASSWORD": secure["password"]})
    with app.admin() as admin:
        assert app.cluster.topic("notes") in admin.list_topics()


def test_each_refusal_names_its_cause(broker, secure):
    for flags, cause in [
        (login(secure, "plain"), "refused the login"),
        (login(secure, "scram-sha-512"), "refused the login"),
        (["--broker", secure["SSL"], "--tls"], "--tls-ca"),
        (["--broker", secure["SSL"]], "--tls"),
        (["--broker", secure["SASL_SSL"], "--tls-ca", secure["cert"]], "--sasl"),
        (["--broker", broker.address, "--tls"], "--tls"),
    ]:
        message = run("watch", *flags, status=1, env={"SOCINF_SASL_PASSWORD": "wrong-password"}).stderr
        assert cause in message and message.count("\n") == 1 and "wrong-password" not in message, flags
