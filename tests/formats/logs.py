"""Small files in the shapes that other tools write."""


def sample(id=1, answer="Paris", **more):
    output = {"choices": [{"message": {"role": "assistant", "content": answer}}]}
    return {"id": id, "epoch": 1, "input": "Capital of France?", "target": "Paris", "output": output, **more}


def inspect_log(*samples, model="lab/alpha-1", **more):
    return {"status": "success", "eval": {"task": "quiz", "model": model}, "samples": list(samples), **more}


def result(test=0, provider="lab:alpha", **more):
    prompt = {"raw": "Be brief: hello", "label": "Be brief: {{word}}"}
    row = {"provider": {"id": provider}, "prompt": prompt, "vars": {"word": "hello"}, "response": {"output": "Hi"}}
    return {**row, "testIdx": test, "success": True, "failureReason": 0, **more}


def promptfoo_results(*results):
    return {"results": {"version": 3, "stats": {}, "results": list(results)}}


def harness_row(**more):
    doc = {"question": "Two and two?", "solution": "Add them: 4"}
    arguments = {"gen_args_0": {"arg_0": "<|user|>Q: Two and two?"}}
    return {"doc_id": 0, "doc": doc, "target": "4", "arguments": arguments, "resps": [["4"]], "match": 1.0, **more}


def region(kind, name, **value):
    return {"type": kind, "from_name": name, "to_name": "doc", "value": value}


def annotation(*regions, by=1, **more):
    return {"completed_by": by, "result": list(regions), **more}


def export(*annotations, text="😀😀 audit done"):
    return [{"id": 1, "data": {"body": text, "reference": "hidden"}, "annotations": list(annotations)}]
