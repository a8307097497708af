//! Builds the API's router and its OpenAPI document together, from the handlers' signatures.
//!
//! A handler's extractors give the operation's parameters and request body, and its return type gives the response. A route
//! cannot be added without being described and needing a role, and the types that it serves are the types that are described.

use std::sync::Arc;

use axum::handler::Handler;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodFilter, get, on};
use axum::{Json, Router};
use serde::Serialize;
use serde::de::DeserializeOwned;
use utoipa::openapi::path::{Operation, OperationBuilder, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::schema::AdditionalProperties;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{
    Array, Components, Content, HttpMethod, InfoBuilder, Object, ObjectBuilder, OpenApiBuilder, Paths, Ref,
    RefOr, Required, Response, ResponseBuilder, Schema, SecurityRequirement, Type,
};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use crate::access::Admin;
use crate::edits::Edited;
use crate::error::{ApiResult, EditConflict};
use crate::extract::{Body, OptionalBody, Parameters, Path};
use crate::roles;
use crate::state::{AdminState, State};

/// Where the router is mounted.
pub(crate) const PREFIX: &str = "/api";

const JSON: &str = "application/json";
const SECURITY_SCHEME: &str = "adminKey";

/// The names of the shared responses.
const REFUSED: &str = "Refused";
const UNEDITED: &str = "Unedited";

/// An HTTP method, for axum and for the document.
pub(crate) struct Method(MethodFilter, HttpMethod);

pub(crate) const GET: Method = Method(MethodFilter::GET, HttpMethod::Get);
pub(crate) const POST: Method = Method(MethodFilter::POST, HttpMethod::Post);
pub(crate) const PUT: Method = Method(MethodFilter::PUT, HttpMethod::Put);
pub(crate) const DELETE: Method = Method(MethodFilter::DELETE, HttpMethod::Delete);

/// A router that describes each route as it is added.
#[derive(Default)]
pub(crate) struct ApiRouter {
    router: Router<Arc<AdminState>>,
    paths: Paths,
    components: Components,
}

impl ApiRouter {
    /// Adds a route with the operation id `id`, for those who have the role that it needs.
    pub(crate) fn route<H, T, Inputs>(
        mut self,
        Method(filter, method): Method,
        path: &str,
        handler: H,
        id: &str,
        summary: &str,
    ) -> Self
    where
        H: Handler<T, Arc<AdminState>> + DescribeHandler<Inputs>,
        T: 'static,
    {
        let operation = H::describe(new_operation(path, id, summary), &mut self.components);
        self.paths.add_path_operation(format!("{PREFIX}{path}"), vec![method], operation);
        let guard = from_fn_with_state(roles::needed_for(id), roles::require);
        Self { router: self.router.route(path, on(filter, handler).route_layer(guard)), ..self }
    }

    /// Returns the router, which also serves the document at `path`.
    pub(crate) fn finish(self, path: &str) -> Router<Arc<AdminState>> {
        let Self { router, mut paths, mut components } = self;
        let document = ObjectBuilder::new()
            .property("openapi", String::schema())
            .required("openapi")
            .property("paths", Object::with_type(Type::Object))
            .required("paths")
            .additional_properties(Some(AdditionalProperties::FreeForm(true)));
        let operation = new_operation(path, "getDescription", "This description")
            .response("200", json_response("The answer.", document.into()));
        paths.add_path_operation(
            format!("{PREFIX}{path}"),
            vec![HttpMethod::Get],
            Operation::from(operation),
        );

        add_shared_responses(&mut components);
        components
            .add_security_scheme(SECURITY_SCHEME, SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
        let info =
            InfoBuilder::new().title("Wardpost admin API").version(env!("CARGO_PKG_VERSION")).description(
                Some("Answers may gain fields. Text that came from agents and tools is passed on as it is."),
            );
        let security = [SecurityRequirement::new(SECURITY_SCHEME, Vec::<String>::new())];
        let document = OpenApiBuilder::new().info(info).security(Some(security)).paths(paths);
        let document = Arc::new(document.components(Some(components)).build());
        router.route(path, get(move || std::future::ready(Json(Arc::clone(&document)))))
    }
}

/// An operation with its role, the parameters in its `path`, and the error response of every route.
fn new_operation(path: &str, id: &str, summary: &str) -> OperationBuilder {
    let role = roles::needed_for(id).as_str();
    let operation = OperationBuilder::new()
        .operation_id(Some(id))
        .summary(Some(summary))
        .description(Some(format!("Needs the role `{role}`.")))
        .security(SecurityRequirement::new(SECURITY_SCHEME, [role]));
    let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let parameters = names.map(|name| {
        let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path);
        parameter.required(Required::True).schema(Some(String::schema()))
    });
    parameters
        .fold(operation, OperationBuilder::parameter)
        .response("default", Ref::from_response_name(REFUSED))
}

fn add_shared_responses(components: &mut Components) {
    let cause = ObjectBuilder::new().schema_type(Type::String).description(Some("The cause, for people."));
    components
        .schemas
        .insert("Error".into(), ObjectBuilder::new().property("error", cause).required("error").into());
    let refused = json_response(
        "400 malformed or refused, 401 key, 403 role, own call or foreign origin, 404 unknown, 409 conflict, 413 too large, 503 store.",
        Ref::from_schema_name("Error").into(),
    );
    let unedited = json_response(
        "The file is unchanged: it is read-only, is not what is serving, or has this agent already.",
        register::<EditConflict>(components),
    );
    components.responses.extend([(REFUSED.into(), refused.into()), (UNEDITED.into(), unedited.into())]);
}

fn json_response(description: &str, schema: RefOr<Schema>) -> Response {
    ResponseBuilder::new().description(description).content(JSON, Content::new(Some(schema))).build()
}

/// Adds the schema of `T`, and those that it refers to, to `components`. Returns a reference to it.
fn register<T: ToSchema>(components: &mut Components) -> RefOr<Schema> {
    let mut schemas = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut schemas);
    components.schemas.extend(schemas);
    Ref::from_schema_name(T::name()).into()
}

/// A response body that is a JSON array.
#[derive(Serialize)]
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

/// An extractor or a response body, which adds its part to the description of an operation.
pub(crate) trait Describe {
    fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder;
}

/// [`new_operation`] takes the names of path parameters from the path.
impl<T> Describe for Path<T> {
    fn describe(operation: OperationBuilder, _: &mut Components) -> OperationBuilder {
        operation
    }
}

impl Describe for Admin {
    fn describe(operation: OperationBuilder, _: &mut Components) -> OperationBuilder {
        operation
    }
}

impl<T: IntoParams> Describe for Parameters<T> {
    fn describe(operation: OperationBuilder, _: &mut Components) -> OperationBuilder {
        T::into_params(|| Some(ParameterIn::Query)).into_iter().fold(operation, OperationBuilder::parameter)
    }
}

/// An empty body is read as `{}`, so the body is optional if `T` accepts that.
impl<T: ToSchema + DeserializeOwned> Describe for Body<T> {
    fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder {
        let required = if serde_json::from_str::<T>("{}").is_ok() { Required::False } else { Required::True };
        let content = Content::new(Some(register::<T>(components)));
        operation.request_body(Some(
            RequestBodyBuilder::new().required(Some(required)).content(JSON, content).build(),
        ))
    }
}

impl<T: ToSchema + DeserializeOwned> Describe for OptionalBody<T> {
    fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder {
        Body::<T>::describe(operation, components)
    }
}

impl<T: ToSchema> Describe for Json<T> {
    fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder {
        let schema = register::<T>(components);
        if T::name() != Edited::name() {
            return operation.response("200", json_response("The answer.", schema));
        }
        let operation = operation.response("200", json_response("The change is live.", schema));
        operation.response("409", Ref::from_response_name(UNEDITED))
    }
}

impl<T: ToSchema> Describe for Json<List<T>> {
    fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder {
        operation.response("200", json_response("The answer.", Array::new(register::<T>(components)).into()))
    }
}

/// A handler that takes the state and then the extractors `Inputs`.
pub(crate) trait DescribeHandler<Inputs> {
    fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder;
}

macro_rules! describe_handler {
    ($($input:ident),*) => {
        impl<H, F, R, $($input: Describe),*> DescribeHandler<($($input,)*)> for H
        where
            H: Fn(State, $($input),*) -> F,
            F: Future<Output = ApiResult<R>>,
            Json<R>: Describe,
        {
            fn describe(operation: OperationBuilder, components: &mut Components) -> OperationBuilder {
                $(let operation = $input::describe(operation, components);)*
                <Json<R> as Describe>::describe(operation, components)
            }
        }
    };
}

describe_handler!();
describe_handler!(A);
describe_handler!(A, B);
describe_handler!(A, B, C);
