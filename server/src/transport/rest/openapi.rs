//! The OpenAPI document, with queries and bodies taken from the table of operations.

use std::marker::PhantomData;

use bridge_protocol::{
    Acceptance, Error, Parameters, Role, limits,
    params::{Delegate, NewToken, Pause, Update},
};
use serde_json::{Value, from_value, json};
use utoipa::{
    IntoParams, OpenApi,
    openapi::path::{Parameter, ParameterIn},
};

use crate::transport::status;

#[derive(OpenApi)]
#[openapi(paths(status::health), components(schemas(Acceptance, Error)))]
struct Base;

/// Documents a struct of parameters as a URL's query.
pub(super) struct Query<T>(PhantomData<T>);

pub(super) fn document(routes: utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(Base::openapi().merge_from(routes));
    document["info"] = json!({"title": "Agent Bridge", "version": env!("CARGO_PKG_VERSION")});
    document["servers"] = json!([{"url": ".."}]);
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] =
        json!({"token": {"type": "http", "scheme": "bearer"}});
    document["paths"]["/api/tasks"]["post"]["requestBody"] = body_of(call_schema::<Delegate>());
    document["paths"]["/api/tasks/{id}"]["patch"]["requestBody"] = body_of(call_schema::<Update>());
    document["paths"]["/api/agents/{id}"]["patch"]["requestBody"] =
        body_of(Pause::bounded_schema().into());
    let roles = json!([Role::Agent, Role::Member, Role::Operator, Role::Viewer]);
    for schema in ["Token", "Whoami"] {
        document["components"]["schemas"][schema]["properties"]["role"]["enum"] = roles.clone();
    }
    let mut new_token = Value::Object(NewToken::bounded_schema());
    new_token["properties"]["role"]["enum"] = roles;
    document["paths"]["/api/tokens"]["post"]["requestBody"] = body_of(new_token);
    // The derived schema would describe a file's bytes as a JSON list of numbers.
    let bytes =
        json!({"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}});
    document["paths"]["/api/files"]["post"]["requestBody"]["content"] = bytes.clone();
    document["paths"]["/api/files/{id}"]["get"]["responses"]["200"]["content"] = bytes;
    for operation in members(&mut document["paths"]).flat_map(members) {
        operation["tags"] = json!([]);
        operation["responses"]["default"] = json!({
            "description": "A refusal",
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
        });
    }
    document
}

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|object| object.values_mut())
}

impl<T: Parameters> IntoParams for Query<T> {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let schema = T::bounded_schema();
        let required = schema.get("required").and_then(Value::as_array);
        let is_required = |name: &str| required.is_some_and(|names| names.contains(&name.into()));
        let parameter = |(name, schema): (&String, &Value)| {
            from_value(json!({"name": name, "in": "query", "required": is_required(name), "schema": schema}))
                .expect("a property of a flat schema is a valid parameter")
        };
        schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
    }
}

fn call_schema<T: Parameters>() -> Value {
    let mut schema = Value::Object(T::bounded_schema());
    schema["properties"]["idempotency_key"] =
        json!({"type": "string", "maxLength": limits::TITLE_CHARS});
    // A task's id is in the path.
    if schema["properties"].as_object_mut().and_then(|it| it.shift_remove("task_id")).is_some() {
        schema["required"] = json!([]);
        schema["properties"]["question_id"] = json!({"type": "string"});
        schema["properties"]["only_note"] = json!({"type": "boolean"});
        schema["properties"]["decision"] = json!({"$ref": "#/components/schemas/Decision"});
        schema["properties"]["review"] = json!({"$ref": "#/components/schemas/Review"});
        schema["properties"]["land"] = json!({"$ref": "#/components/schemas/Land"});
        schema["properties"]["accept"] = json!({"$ref": "#/components/schemas/Acceptance"});
        schema["properties"]["branch"] = json!({"type": "string"});
    } else {
        schema["properties"]["repeats"] = json!({"type": "string"});
    }
    schema
}

fn body_of(schema: Value) -> Value {
    json!({"required": true, "content": {"application/json": {"schema": schema}}})
}
