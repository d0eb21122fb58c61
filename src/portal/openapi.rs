//! The API's description, in OpenAPI 3.1.

use incognify::schema::Report;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::api::FILES;
use super::gate::CLIENT_HEADER;
use super::shapes::{Filter, Job, Jobs, RefusalBody, Service};

const ABOUT: &str = "Upload a browser extension, poll its job until `state` is `done`, and fetch the \
    report and the repaired package. Fields may be added. Names and messages can come from a package, \
    and must be treated as text.";
const ANY_REFUSAL: &str = "401: the token is missing or wrong. 403: another origin or host name. \
    507: the portal cannot use its storage.";
const NO_JOB: (u16, &str) = (404, "There is no such job, or it has expired.");

pub(crate) fn description() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    let mut types = settings.for_serialize().into_generator();
    let refusal = json_of(types.subschema_for::<RefusalBody>());
    let job = json_of(types.subschema_for::<Job>());
    let operation = |id: &str, summary: &str, answer: (u16, Value), refusals: &[(u16, &str)]| {
        let mut operation = json!({ "operationId": id, "summary": summary });
        let responses = &mut operation["responses"];
        responses[answer.0.to_string()] =
            json!({ "description": "It is done.", "content": answer.1 });
        let codes = refusals.iter().map(|(code, why)| (code.to_string(), *why));
        for (code, why) in codes.chain([("default".to_owned(), ANY_REFUSAL)]) {
            responses[code] = json!({ "description": why, "content": refusal });
        }
        operation
    };
    let id =
        json!([{ "name": "id", "in": "path", "required": true, "schema": { "type": "string" } }]);
    let client = json!({
        "name": CLIENT_HEADER, "in": "header", "schema": { "type": "string", "minLength": 16 },
        "description": "A secret of the client's own choice, by which its jobs are listed and compared.",
    });

    let mut create = operation(
        "createJob",
        "Upload a package",
        (202, job.clone()),
        &[
            (400, "The upload is empty, or broke off."),
            (408, "The upload is too slow."),
            (413, "The package is too large."),
            (415, "The upload is a form."),
            (429, "Too many uploads from this address. `Retry-After` says how long to wait."),
            (503, "The queue is full. `Retry-After` says how long to wait."),
        ],
    );
    let name = json!({ "name": "name", "in": "query", "description": "The file's name, to show.", "schema": { "type": "string" } });
    create["parameters"] = json!([name, client]);
    create["requestBody"] =
        json!({ "required": true, "content": { "application/octet-stream": {} } });
    let mut list = operation(
        "listJobs",
        "The client's jobs, or for the operator, all",
        (200, json_of(types.subschema_for::<Jobs>())),
        &[(400, "A filter is not known, or has a wrong value.")],
    );
    list["parameters"] = filters().chain([client.clone()]).collect();
    let mut read = operation("getJob", "A job's progress, or its result", (200, job), &[NO_JOB]);
    read["parameters"] = json!([client]);
    let service = json_of(types.subschema_for::<Service>());
    let mut paths = json!({
        "/service": { "get": operation("getService", "What this portal does, and its limits", (200, service), &[]) },
        "/session": { "post": operation("createSession", "Trade a token for a cookie, as the portal's page does", (204, json!({})), &[]) },
        "/jobs": { "get": list, "post": create },
        "/jobs/{id}": {
            "parameters": id,
            "get": read,
            "delete": operation("deleteJob", "Delete a job and its files", (204, json!({})), &[NO_JOB, (409, "The job is running.")]),
        },
    });
    for file in &FILES {
        let content = match file.media_type.split(';').next().unwrap_or_default() {
            "application/json" => json_of(types.subschema_for::<Report>()),
            other => json!({ other: {} }),
        };
        let refusals = [
            (404, "There is no such job, or it has no such file."),
            (409, "The job is not done yet."),
        ];
        let get = operation(file.operation, file.summary, (200, content), &refusals);
        paths[format!("/jobs/{{id}}/{}", file.name)] = json!({ "parameters": id, "get": get });
    }
    let license = env!("CARGO_PKG_LICENSE");
    json!({
        "openapi": "3.1.0",
        "info": { "title": "incognify", "version": "1", "description": ABOUT, "license": { "name": license, "identifier": license } },
        "servers": [{ "url": "/api/v1" }],
        "security": [{ "token": [] }, {}],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "description": "The clients' token, if one is set, or the operator's." } },
            "schemas": types.take_definitions(true),
        },
    })
}

fn json_of(schema: Schema) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn filters() -> impl Iterator<Item = Value> {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Filter>();
    let fields = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    fields
        .into_iter()
        .map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema }))
}
