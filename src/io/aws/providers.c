#include "io/aws/providers.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/json.h"
#include "base/system.h"
#include "io/aws/time_text.h"
#include "io/http/fetch.h"
#include "io/http/url.h"
#include "io/http/xml.h"

enum { SERVICE_TIMEOUT_MS = 10 * 1000, LOCAL_TIMEOUT_MS = 5 * 1000, INSTANCE_PROBE_MS = 1000 };

static skua_status read_token(skua_ctx *cx, skua_arena *arena, const char *path, const char **out) {
    *out = skua_aws_file_text(arena, path);
    char text[128];
    return *out ? SKUA_OK
                : skua_fail(cx, SKUA_INVALID_AUTHORIZATION, "cannot read token file \"%s\": %s", path,
                            strerror_r(errno, text, sizeof text));
}

/* Such as 2025-01-31T12:00:00.5Z, or with an offset. */
static skua_status take(skua_ctx *cx, skua_credentials given, const char *expiration, skua_credentials *out) {
    if (!given.key_id || !given.key_id[0] || !given.secret ||
        (expiration && !skua_parse_aws_time(expiration, &given.expires_wall_us)))
        return skua_fail(cx, SKUA_INVALID_AUTHORIZATION, "the answer holds no valid credentials");
    *out = given;
    return SKUA_OK;
}

static skua_status fail_with_status(skua_ctx *cx, const skua_response *response, const char *code) {
    return skua_fail(cx, SKUA_INVALID_AUTHORIZATION, "the service answers with status %d%s%.60s%s", response->status,
                     code ? " (" : "", code ? code : "", code ? ")" : "");
}

/* ---- STS ---- */

static skua_status ask_sts(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration,
                           const char *action, const char *form, skua_access *signer, skua_credentials *out) {
    const char *region = skua_aws_region(configuration);
    const char *url = skua_aws_endpoint(arena, configuration, "sts");
    const char *host = skua_aws_host(arena, "sts", region);
    if (!url && !host)
        return skua_fail(cx, SKUA_INVALID_ARGUMENT, "\"%s\" is not the name of an AWS region", region);
    skua_request request = {
        .method = "POST",
        .url = url ? url : skua_arena_format(arena, "https://%s/", host),
        .body = skua_bytes_of(skua_arena_format(arena, "Action=%s&Version=2011-06-15&%s", action, form + 1)),
        .signing = {signer ? "sts" : NULL, region, signer},
        .timeout_ms = SERVICE_TIMEOUT_MS,
    };
    SKUA_PUSH(arena, &request.headers, {"Content-Type", "application/x-www-form-urlencoded"});
    skua_response response;
    const skua_xml *root;
    SKUA_TRY(skua_fetch(cx, arena, &request, &response));
    SKUA_TRY(skua_xml_parse(cx, arena, response.body, &root));
    if (response.status != 200)
        return fail_with_status(cx, &response, skua_xml_text(skua_xml_child(root, "Error"), "Code"));
    const skua_xml *result = skua_xml_child(root, skua_arena_format(arena, "%sResult", action));
    const skua_xml *given = skua_xml_child(result, "Credentials");
    return take(cx,
                (skua_credentials){skua_xml_text(given, "AccessKeyId"), skua_xml_text(given, "SecretAccessKey"),
                                   skua_xml_text(given, "SessionToken")},
                skua_xml_text(given, "Expiration"), out);
}

/* It starts with a question mark. */
static const char *form_of(skua_arena *arena, const skua_role *role) {
    const char *session = role->session_name;
    session = session ? session : skua_arena_format(arena, "skua-%lld", (long long)skua_clock_wall_us() / 1000);
    const char *form = skua_url_with_parameter(arena, "", "RoleArn", role->arn);
    form = skua_url_with_parameter(arena, form, "RoleSessionName", session);
    return role->duration_s ? skua_url_with_parameter(arena, form, "DurationSeconds", role->duration_s) : form;
}

static skua_status fail_for_role(skua_ctx *cx, const skua_role *role) {
    skua_error_prefix(cx, "cannot assume role \"%s\"", role->arn);
    return SKUA_FAILED;
}

skua_status skua_role_by_web_identity(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration,
                                      const skua_role *role, const char *token_file, skua_credentials *out) {
    const char *token;
    if (read_token(cx, arena, token_file, &token) != SKUA_OK)
        return fail_for_role(cx, role);
    const char *form = skua_url_with_parameter(arena, form_of(arena, role), "WebIdentityToken", token);
    skua_status status = ask_sts(cx, arena, configuration, "AssumeRoleWithWebIdentity", form, NULL, out);
    return status == SKUA_OK ? SKUA_OK : fail_for_role(cx, role);
}

skua_status skua_role_by_credentials(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration,
                                     const skua_role *role, skua_credentials source, skua_credentials *out) {
    const char *form = form_of(arena, role);
    if (role->external_id)
        form = skua_url_with_parameter(arena, form, "ExternalId", role->external_id);
    skua_access *signer = skua_access_new((skua_scopes){&(skua_scope){.credentials = source}, 1}, (skua_renewer){0});
    skua_status status = ask_sts(cx, arena, configuration, "AssumeRole", form, signer, out);
    skua_access_release(signer);
    return status == SKUA_OK ? SKUA_OK : fail_for_role(cx, role);
}

/* ---- Containers and instances ---- */

static skua_status ask_host(skua_ctx *cx, skua_arena *arena, const char *url, skua_header header, skua_response *out) {
    skua_request request = {
        .url = url, .headers = {&header, header.value != NULL}, .timeout_ms = LOCAL_TIMEOUT_MS, .is_direct = true};
    return skua_fetch(cx, arena, &request, out);
}

static skua_status ask_host_for_credentials(skua_ctx *cx, skua_arena *arena, const char *url, skua_header header,
                                            skua_credentials *out) {
    skua_response response;
    SKUA_TRY(ask_host(cx, arena, url, header, &response));
    if (response.status != 200)
        return fail_with_status(cx, &response, NULL);
    const skua_json *given;
    if (skua_json_parse(cx, arena, response.body, SKUA_JSON_MAX_DEPTH, &given) != SKUA_OK)
        given = NULL;
    return take(cx,
                (skua_credentials){skua_json_text(arena, skua_json_get(given, "AccessKeyId")),
                                   skua_json_text(arena, skua_json_get(given, "SecretAccessKey")),
                                   skua_json_text(arena, skua_json_get(given, "Token"))},
                skua_json_text(arena, skua_json_get(given, "Expiration")), out);
}

/* Without TLS, the token and the credentials must stay on this machine. */
static bool is_safe_for_credentials(skua_arena *arena, const char *text) {
    static const char *const hosts[] = {"localhost", "[::1]", "169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"};
    skua_url url;
    if (!skua_url_parse(arena, text, &url))
        return false;
    for (size_t index = 0; index < SKUA_COUNT_OF(hosts); index++)
        if (strcasecmp(url.host, hosts[index]) == 0)
            return true;
    uint8_t address[4];
    return strcmp(url.scheme, "https") == 0 || (inet_pton(AF_INET, url.host, address) == 1 && address[0] == 127);
}

static skua_status ask_container(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration,
                                 const char *url, skua_credentials *out) {
    if (!is_safe_for_credentials(arena, url))
        return skua_fail(cx, SKUA_INVALID_AUTHORIZATION,
                         "their address is neither HTTPS, nor on loopback, nor a container agent's");
    const char *token = skua_aws_variable(configuration, "AWS_CONTAINER_AUTHORIZATION_TOKEN");
    const char *token_file = skua_aws_variable(configuration, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (token_file)
        SKUA_TRY(read_token(cx, arena, token_file, &token));
    return ask_host_for_credentials(cx, arena, url, (skua_header){"Authorization", token}, out);
}

skua_status skua_container_credentials(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration,
                                       skua_credentials *out) {
    const char *path = skua_aws_variable(configuration, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = path ? skua_arena_format(arena, "http://169.254.170.2%s", path)
                           : skua_aws_variable(configuration, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (!url || ask_container(cx, arena, configuration, url, out) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "cannot get the container's credentials");
    return SKUA_FAILED;
}

static const char *instance_url(skua_arena *arena, const skua_aws_configuration *configuration, const char *path) {
    const char *mode =
        skua_aws_setting(configuration, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ec2_metadata_service_endpoint_mode");
    const char *base =
        skua_aws_setting(configuration, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
    base = base ? base : mode && strcasecmp(mode, "IPv6") == 0 ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    return skua_arena_format(arena, "%s%slatest/%s", base, base[strlen(base) - 1] == '/' ? "" : "/", path);
}

/* NULL off EC2, where nothing answers or something else does. */
static const char *instance_token(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration) {
    const char *wait_s = skua_aws_setting(configuration, "AWS_METADATA_SERVICE_TIMEOUT", "metadata_service_timeout");
    int64_t given_s = wait_s ? strtol(wait_s, NULL, 10) : 0;
    skua_request request = {
        .method = "PUT",
        .url = instance_url(arena, configuration, "api/token"),
        .timeout_ms = given_s > 0 ? SKUA_MIN(given_s, INT32_MAX) * 1000 : INSTANCE_PROBE_MS,
        .is_direct = true,
    };
    SKUA_PUSH(arena, &request.headers, {"X-aws-ec2-metadata-token-ttl-seconds", "60"});
    skua_response response;
    bool has_answer = skua_fetch(cx, arena, &request, &response) == SKUA_OK && response.status == 200;
    const char *token = has_answer ? (const char *)response.body.data : "";
    return token[0] && !strpbrk(token, "\r\n <") ? token : NULL;
}

static skua_status ask_instance(skua_ctx *cx, skua_arena *arena, const char *roles_url, const char *token,
                                skua_credentials *out) {
    skua_header header = {"X-aws-ec2-metadata-token", token};
    skua_response roles;
    SKUA_TRY(ask_host(cx, arena, roles_url, header, &roles));
    const char *names = (const char *)roles.body.data;
    const char *role = skua_arena_text(arena, names, strcspn(names, "\r\n /?#"));
    if (roles.status == 404 || (roles.status == 200 && !role[0])) /* the instance has no role */
        return SKUA_OK;
    if (roles.status != 200)
        return fail_with_status(cx, &roles, NULL);
    return ask_host_for_credentials(cx, arena, skua_arena_format(arena, "%s%s", roles_url, role), header, out);
}

skua_status skua_instance_credentials(skua_ctx *cx, skua_arena *arena, const skua_aws_configuration *configuration,
                                      skua_credentials *out) {
    if (skua_aws_is_true(skua_aws_variable(configuration, "AWS_EC2_METADATA_DISABLED")))
        return SKUA_OK;
    const char *token = instance_token(cx, arena, configuration);
    const char *roles_url = instance_url(arena, configuration, "meta-data/iam/security-credentials/");
    if (!token || ask_instance(cx, arena, roles_url, token, out) == SKUA_OK)
        return SKUA_OK;
    skua_error_prefix(cx, "cannot get the instance's credentials");
    return SKUA_FAILED;
}
