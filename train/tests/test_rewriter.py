import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

from dentinel_train.rewriter.binary import Binary, read_lines
from dentinel_train.rewriter.score import is_copy

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FAITHFUL = "There are signs of periodontitis."


def missing(what):
    (pytest.fail if os.environ.get("DENTINEL_TEST_PEERS") == "required" else pytest.skip)(what)


@pytest.fixture(scope="module")
def transformers():
    if not all(map(find_spec, ("transformers", "peft", "gguf"))):
        missing("install requirements-rewriter.txt")
    import transformers

    return transformers


@pytest.fixture(scope="module")
def tokenizer(transformers):
    try:
        return transformers.AutoTokenizer.from_pretrained(SMALL)
    except OSError:
        missing(f"{SMALL} cannot be downloaded")


@pytest.fixture(scope="module")
def llama_server():
    return shutil.which("llama-server") or missing("install llama.cpp from conda-forge")


@pytest.fixture
def record(tmp_path):
    teeth = {f"{quadrant}{n}": {"state": "present"} for quadrant in range(1, 5) for n in range(1, 9)}
    findings = [{"id": "f1", "label": "periodontitis_present"}]
    path = tmp_path / "case" / "evidence.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"schema": 1, "teeth": teeth, "findings": findings}))
    return path


@pytest.fixture
def teacher():
    """A scripted teacher: faithful for one section, cut off for another, and inventive for the rest."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append((self.headers["Authorization"], *(m["content"] for m in body["messages"])))
            text, ending = {
                "Other findings": (FAITHFUL, "stop"),
                "Maxilla": ("All 16 upper teeth are present.", "length"),
            }.get(body["messages"][1]["content"].split(":")[0], ("Tooth 11 is missing.", "stop"))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"finish_reason": ending, "message": {"content": text}}]}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def command(*arguments, status=0):
    done = subprocess.run(
        [sys.executable, "-m", "dentinel_train.rewriter", *map(str, arguments)],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"DENTINEL_TEACHER_KEY": "secret"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(program, model):
    port = free_port()
    arguments = ["--model", model, "--host", "127.0.0.1", "--port", port, "--threads", 1, "--ctx-size", 2048]
    with subprocess.Popen([program, *map(str, arguments), "--parallel", "1", "--no-warmup"]) as server:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
            while True:
                with suppress(OSError), urllib.request.urlopen(url + "/health"):
                    break
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def tiny(transformers, kind, vocabulary):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=vocabulary, num_hidden_layers=2, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for weight in model.parameters():  # large enough that attention, biases and norms all matter
        weight.data += 0.3 * torch.randn_like(weight)
    return model


def test_teaching_records_the_guards_verdicts_and_goes_on_where_it_stopped(binary, record, teacher, tmp_path):
    (record.parent / "reports_en").mkdir()
    (record.parent / "reports_en" / "a.txt").write_text("Our manner.")
    out = tmp_path / "rewrites.jsonl"
    teach = ["teach", tmp_path, "--dentinel", binary, "--model", "m", "--out", out, "--with-reports", "--url"]
    assert "gave no answer" in command(*teach, f"http://127.0.0.1:{free_port()}/v1", status=1)
    assert "| Other findings | 1 | 1 | 0 | 0 | 0 |" in command(*teach, teacher.url)
    lines = read_lines(out)
    assert [line["rewrite"] for line in lines if line["verdict"] == "accepted"] == [FAITHFUL]
    assert all(key == "Bearer secret" and system.endswith("Our manner.") for key, system, _ in teacher.asked)
    # The student sees what the node will send, and nothing of the written report.
    assert [(x["system"], x["draft"]) for x in lines] == [
        (x["system"], x["draft"]) for x in Binary(str(binary)).drafts([record])
    ]
    command(*teach, teacher.url)
    assert len(teacher.asked) == len(lines) > 2


def test_scoring_counts_the_verdicts_of_dentinels_own_rewriter(binary, record, teacher):
    table = command("score", record, "--dentinel", binary, "--url", teacher.url, "--model", "m")
    assert "| Other findings | 1 | 1 | 0 | 0 | 0 |" in table
    assert "| Mandible | 1 | 0 | 0 | 1 | 0 |" in table
    assert "| Maxilla | 1 | 0 | 0 | 0 | 1 |" in table


@pytest.mark.parametrize(
    ("rewrite", "copy"),
    [("Scan:\nOne. Two.", True), ("one, two", True), ("Two. One.", False), ("One and two.", False)],
)
def test_copies_are_told_from_rewrites(rewrite, copy):
    assert is_copy({"section": "Scan", "draft": "Scan:\nOne.\nTwo.", "rewrite": rewrite}) == copy


@pytest.mark.parametrize("count", [1, 3])
def test_the_loss_is_that_of_each_completion_alone(transformers, count):
    from dentinel_train.rewriter.fit import Example, completion_loss

    model = tiny(transformers, "qwen2", 50)
    examples = [Example([1, 2, 3, 4], [5, 6]), Example([1, 2, 7, 8, 9], [10, 11, 12]), Example([1, 2, 3], [13])][:count]
    total = sum(
        len(e.completion)
        * model(
            torch.tensor([e.prompt + e.completion]), labels=torch.tensor([[-100] * len(e.prompt) + e.completion])
        ).loss
        for e in examples
    )
    torch.testing.assert_close(completion_loss(model, examples), total / sum(len(e.completion) for e in examples))


@pytest.mark.parametrize(("kind", "vocabulary"), [("llama", 49152), ("qwen2", 152064)])
def test_llama_cpp_computes_what_pytorch_does(transformers, tokenizer, llama_server, tmp_path, kind, vocabulary):
    from dentinel_train.rewriter.export import export

    model, prompt = tiny(transformers, kind, vocabulary), tokenizer.encode("Teeth 31-37 and 41-47 are present in the")
    model.save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    with serving(llama_server, export(str(tmp_path / "base"), tmp_path / "out")) as url:
        question = json.dumps({"prompt": prompt, "n_predict": 1, "n_probs": 20, "temperature": 0}).encode()
        with urllib.request.urlopen(url + "/completion", question) as response:
            likeliest = json.load(response)["completion_probabilities"][0]["top_logprobs"]
    wanted = model(torch.tensor([prompt])).logits[0, -1].log_softmax(0)[[token["id"] for token in likeliest]]
    torch.testing.assert_close(torch.tensor([token["logprob"] for token in likeliest]), wanted, atol=0.05, rtol=0)


@pytest.mark.usefixtures("tokenizer")
def test_a_small_model_learns_its_teachers_words_and_passes_the_guard(binary, record, teacher, llama_server, tmp_path):
    from dentinel_train.rewriter import Refusal
    from dentinel_train.rewriter.export import export
    from dentinel_train.rewriter.fit import fit

    rewrites, adapter = tmp_path / "rewrites.jsonl", tmp_path / "adapter"
    command("teach", record, "--dentinel", binary, "--url", teacher.url, "--model", "m", "--out", rewrites)
    lines = read_lines(rewrites)
    with pytest.raises(Refusal, match="passed none"):
        fit(SMALL, [line for line in lines if line["verdict"] != "accepted"], adapter, 1, 1, 1e-3, 0)
    fit(SMALL, lines, adapter, epochs=5, batch=1, rate=1e-3, seed=0)
    assert json.loads((adapter / "adapter_config.json").read_text())["r"] == 16
    with serving(llama_server, export(str(adapter), tmp_path / "model")) as url:
        served = {line["section"]: line for line in Binary(str(binary)).rewrite([record], url + "/v1", "m", 300)}
    assert (served["Other findings"]["rewrite"], served["Other findings"]["verdict"]) == (FAITHFUL, "accepted")
