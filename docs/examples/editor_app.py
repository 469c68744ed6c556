from urllib.parse import parse_qs

import uvicorn
from fastapi import FastAPI, Request, responses

from escalate import authoring_app
from exprlang import Environment

TENANTS = {"shop": Environment(fields={"price": float, "qty": int}), "gym": Environment(fields={"visits": int})}
PAGE = """<!doctype html><title>Fee</title><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><script type="module" src="formulas/editor.js"></script>
<form method="post" style="max-width: 40em; margin: 6em auto; font: 1em/2 sans-serif"><label for="fee">Fee</label>
<exprlang-editor id="fee" name="fee" required></exprlang-editor><p><button>Save</button></form>"""
app, saved, nobody = FastAPI(), {}, Environment(fields=[])  # A real app takes the tenant from its login, not the path.
app.mount("/{tenant}/formulas", authoring_app(lambda request: TENANTS.get(request.path_params["tenant"], nobody)))
app.add_api_route("/{tenant}/", lambda: responses.HTMLResponse(PAGE))


@app.post("/{tenant}/")
async def save(tenant: str, request: Request):
    formula = parse_qs((await request.body()).decode(errors="replace")).get("fee", [""])[0]
    if tenant not in TENANTS or not TENANTS[tenant].check(formula).ok:  # A browser can send anything.
        return responses.PlainTextResponse("Not saved", 422)
    saved[tenant] = formula
    return responses.PlainTextResponse(f"Saved {formula}")


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=8000)  # Open /shop/ or /gym/ there.
