#include "storage/aws/chain.h"

#include "base/alloc.h"
#include "base/text.h"
#include "storage/aws/issuers.h"
#include "storage/aws/profile.h"
#include "storage/identity.h"

#include <stdio.h>

#define SHARED_PREFIX "client."
#define KEY_SIZE 96
#define LONGEST_REGION 63
#define MOST_SOURCE_PROFILES 16

struct bg_aws_chain {
    bg_credential_cache cache;
    bg_arena arena;
    bergy_properties properties;
    const char *prefix;
    bg_http_settings settings;
    bg_sts sts;

    const char *profile_name;
    /* As they were at the start. Keys are read afresh, since other programs rotate them. */
    bergy_properties profile;
    bergy_properties services;
    const char *region;
};

static const char *prefixed(const bg_aws_chain *self, const char *prefix, const char *name) {
    char key[KEY_SIZE];
    (void)snprintf(key, sizeof key, "%s%s", prefix, name);
    return bg_setting(&self->properties, key);
}

static const char *property(const bg_aws_chain *self, const char *name) {
    return bg_either(prefixed(self, self->prefix, name), prefixed(self, SHARED_PREFIX, name));
}

static bergy_status from_properties(const bg_aws_chain *self, bg_arena *arena, bg_credentials *credentials,
                                    bergy_error *error) {
    /* A session token belongs to its own key. */
    const bool is_own = prefixed(self, self->prefix, "access-key-id");
    const bg_aws_keys keys = {property(self, "access-key-id"), property(self, "secret-access-key"),
                              is_own ? prefixed(self, self->prefix, "session-token")
                                     : property(self, "session-token")};
    if (keys.id || keys.secret) {
        const char *source =
            bg_arena_format(arena, "the property %saccess-key-id", is_own ? self->prefix : SHARED_PREFIX);
        return bg_aws_set_keys(keys, keys.id ? source : "the properties", arena, credentials, error);
    }
    return prefixed(self, SHARED_PREFIX, "credentials-provider")
               ? BG_FAIL(error, BERGY_UNSUPPORTED,
                         "client.credentials-provider names a Java class, which is not supported")
               : BERGY_OK;
}

static bergy_status from_environment(bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    const bg_aws_keys keys = {bg_variable("AWS_ACCESS_KEY_ID"), bg_variable("AWS_SECRET_ACCESS_KEY"),
                              bg_variable("AWS_SESSION_TOKEN")};
    return keys.id ? bg_aws_set_keys(keys, "the variable AWS_ACCESS_KEY_ID", arena, credentials, error)
                   : BERGY_OK;
}

static bergy_status from_web_identity(const bg_aws_chain *self, bg_arena *arena, bg_credentials *credentials,
                                      bergy_error *error) {
    const char *token_file = bg_variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    const bg_aws_role role = {bg_variable("AWS_ROLE_ARN"), bg_variable("AWS_ROLE_SESSION_NAME")};
    return token_file ? bg_aws_ask_web_identity(&self->sts, &role, token_file, arena, credentials, error)
                      : BERGY_OK;
}

static bergy_status from_instance(const bg_aws_chain *self, bg_arena *arena, bg_credentials *credentials,
                                  bergy_error *error) {
    return bg_aws_ask_instance(bg_setting(&self->profile, "ec2_metadata_service_endpoint"), arena,
                               credentials, error);
}

static bergy_status from_named_source(const bg_aws_chain *self, const char *name, bg_arena *arena,
                                      bg_credentials *credentials, bergy_error *error) {
    if (bg_text_equal(name, "Environment")) {
        return from_environment(arena, credentials, error);
    }
    if (bg_text_equal(name, "EcsContainer")) {
        return bg_aws_ask_container(arena, credentials, error);
    }
    return bg_text_equal(name, "Ec2InstanceMetadata")
               ? from_instance(self, arena, credentials, error)
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT,
                         "role_arn needs a source_profile, or a credential_source of Environment, "
                         "EcsContainer or "
                         "Ec2InstanceMetadata");
}

static bergy_status from_profile_keys(const char *name, const bergy_properties *profile, bg_arena *arena,
                                      bg_credentials *credentials, bergy_error *error) {
    static const char *const unsupported[] = {"sso_session", "sso_start_url", "login_session",
                                              "credential_process"};
    const bg_aws_keys keys = {bg_setting(profile, "aws_access_key_id"),
                              bg_setting(profile, "aws_secret_access_key"),
                              bg_setting(profile, "aws_session_token")};
    if (keys.id || keys.secret) {
        return bg_aws_set_keys(keys, bg_arena_format(arena, "the AWS profile %s", name), arena, credentials,
                               error);
    }
    for (size_t i = 0; i < BG_COUNT_OF(unsupported); i++) {
        if (bg_setting(profile, unsupported[i])) {
            return BG_FAIL(
                error, BERGY_UNSUPPORTED,
                "%s is not supported: set the variables that `aws configure export-credentials --format "
                "env` prints",
                unsupported[i]);
        }
    }
    return BERGY_OK;
}

static bergy_status from_profile(const bg_aws_chain *self, const char *name, int depth, bg_arena *arena,
                                 bg_credentials *credentials, bergy_error *error) {
    bergy_properties profile;
    BG_TRY(bg_aws_section_read("profile", name, arena, &profile, error));
    if (profile.count == 0 && (depth > 0 || strcmp(name, "default") != 0)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "neither AWS file has a profile %s", name);
    }
    const bg_aws_role role = {bg_setting(&profile, "role_arn"), bg_setting(&profile, "role_session_name"),
                              bg_setting(&profile, "external_id"), bg_setting(&profile, "duration_seconds")};
    /* A source's own keys end the search, so a profile may be its own source. */
    if (!role.arn || (depth > 0 && bg_setting(&profile, "aws_access_key_id"))) {
        return from_profile_keys(name, &profile, arena, credentials, error);
    }
    const char *token_file = bg_setting(&profile, "web_identity_token_file");
    if (token_file) {
        return bg_aws_ask_web_identity(&self->sts, &role, token_file, arena, credentials, error);
    }
    if (bg_setting(&profile, "mfa_serial")) {
        return BG_FAIL(error, BERGY_UNSUPPORTED, "mfa_serial is not supported");
    }
    if (depth == MOST_SOURCE_PROFILES) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "source_profile goes round in a circle");
    }
    const char *source = bg_setting(&profile, "source_profile");
    BG_TRY(source ? from_profile(self, source, depth + 1, arena, credentials, error)
                  : from_named_source(self, bg_setting(&profile, "credential_source"), arena, credentials,
                                      error));
    return credentials->source
               ? bg_aws_assume_role(&self->sts, &role, arena, credentials, error)
               : BG_FAIL(error, BERGY_INVALID_ARGUMENT, "the source for the role %s has no keys", role.arn);
}

/* Each source leaves the credentials empty when it is not set up, and fails when it is set up wrongly. */
static bergy_status find_first(const bg_aws_chain *self, bg_arena *arena, bg_credentials *found,
                               bergy_error *error) {
    const bool heeds_variables = !property(self, "profile-name");
    BG_TRY(from_properties(self, arena, found, error));
    if (!found->source && heeds_variables) {
        BG_TRY(from_environment(arena, found, error));
    }
    if (!found->source && heeds_variables) {
        BG_TRY(from_web_identity(self, arena, found, error));
    }
    if (!found->source) {
        BG_TRY_IN(from_profile(self, self->profile_name, 0, arena, found, error), error, "the AWS profile %s",
                  self->profile_name);
    }
    if (!found->source) {
        BG_TRY(bg_aws_ask_container(arena, found, error));
    }
    if (!found->source) {
        BG_TRY(from_instance(self, arena, found, error));
    }
    return found->source
               ? BERGY_OK
               : BG_FAIL(error, BERGY_IO_FAILED,
                         "no AWS credentials in the environment, a profile, the container or the instance: "
                         "set %saccess-key-id and %ssecret-access-key",
                         self->prefix, self->prefix);
}

static bergy_status fetch(void *context, bg_arena *arena, bg_credentials *credentials, bergy_error *error) {
    const bg_aws_chain *self = context;
    BG_TRY(find_first(self, arena, credentials, error));
    const bg_aws_role role = {
        bg_either(property(self, "role-arn"), property(self, "assume-role.arn")),
        bg_either(property(self, "role-session-name"), property(self, "assume-role.session-name")),
        property(self, "assume-role.external-id"), property(self, "assume-role.timeout-sec")};
    return role.arn ? bg_aws_assume_role(&self->sts, &role, arena, credentials, error) : BERGY_OK;
}

static bergy_status find_region(bg_aws_chain *self, bergy_error *error) {
    const char *given = bg_either(property(self, "region"), property(self, "assume-role.region"));
    const char *variable = bg_either(bg_variable("AWS_REGION"), bg_variable("AWS_DEFAULT_REGION"));
    const char *region = bg_either(bg_either(given, variable), bg_setting(&self->profile, "region"));
    if (region && !bg_aws_is_region(region)) {
        return BG_FAIL(error, BERGY_INVALID_ARGUMENT, "'%s' is no AWS region", region);
    }
    self->region = region ? bg_arena_text(&self->arena, region) : NULL;
    BG_TRY_ALLOC(self->region || !region, error);
    return BERGY_OK;
}

static bergy_status configure(bg_aws_chain *self, const bergy_properties *properties, const char *prefix,
                              bergy_error *error) {
    BG_TRY(bg_refuse_properties(properties, (const char *[]){"client.assume-role.tags.", NULL}, error));
    bg_arena *arena = &self->arena;
    self->prefix = bg_arena_text(arena, prefix);
    BG_TRY_ALLOC(self->prefix && bg_properties_set_all(&self->properties, arena, properties), error);
    BG_TRY(bg_http_settings_read(&self->properties, prefix, &self->settings, error));

    const char *variable = bg_either(bg_variable("AWS_PROFILE"), bg_variable("AWS_DEFAULT_PROFILE"));
    self->profile_name =
        bg_arena_text(arena, bg_either(bg_either(property(self, "profile-name"), variable), "default"));
    BG_TRY_ALLOC(self->profile_name, error);
    BG_TRY(bg_aws_section_read("profile", self->profile_name, arena, &self->profile, error));
    const char *services = bg_setting(&self->profile, "services");
    if (services) {
        BG_TRY(bg_aws_section_read("services", services, arena, &self->services, error));
    }
    BG_TRY(find_region(self, error));
    const char *authority = bg_either(bg_variable("AWS_CA_BUNDLE"), bg_setting(&self->profile, "ca_bundle"));
    if (authority && !self->settings.ca_file) {
        self->settings.ca_file = bg_arena_text(arena, authority);
        BG_TRY_ALLOC(self->settings.ca_file, error);
    }

    const char *region = bg_either(self->region, "us-east-1");
    const char *endpoint = bg_aws_chain_endpoint(self, "STS");
    self->sts =
        (bg_sts){&self->settings,
                 endpoint ? bg_arena_text(arena, endpoint)
                          : bg_arena_format(arena, "https://sts.%s.%s/", region, bg_aws_domain(region)),
                 region};
    BG_TRY_ALLOC(self->sts.endpoint, error);
    return BERGY_OK;
}

bergy_status bg_aws_chain_create(const bergy_properties *properties, const char *prefix, bg_aws_chain **chain,
                                 bergy_error *error) {
    bg_aws_chain *self = bg_calloc(1, sizeof *self);
    BG_TRY_ALLOC(self, error);
    self->cache = (bg_credential_cache){PTHREAD_MUTEX_INITIALIZER, fetch, self};
    const bergy_status status = configure(self, properties, prefix, error);
    if (status != BERGY_OK) {
        bg_aws_chain_free(self);
        return status;
    }
    *chain = self;
    return BERGY_OK;
}

void bg_aws_chain_free(bg_aws_chain *chain) {
    if (chain) {
        bg_credential_cache_release(&chain->cache);
        bg_arena_release(&chain->arena);
        bg_free(chain);
    }
}

const bg_http_settings *bg_aws_chain_settings(const bg_aws_chain *chain) {
    return &chain->settings;
}

const char *bg_aws_chain_region(const bg_aws_chain *chain) {
    return chain->region;
}

bergy_status bg_aws_chain_get(bg_aws_chain *chain, uint64_t refused, bg_arena *arena,
                              bg_credentials *credentials, bergy_error *error) {
    return bg_credential_cache_get(&chain->cache, refused, arena, credentials, error);
}

bg_credential_cache *bg_aws_chain_cache(bg_aws_chain *chain) {
    return &chain->cache;
}

bool bg_aws_is_region(const char *text) {
    size_t size = 0;
    while (bg_is_letter(text[size]) || bg_is_digit(text[size]) || text[size] == '-' || text[size] == '_') {
        size++;
    }
    return size > 0 && size <= LONGEST_REGION && !text[size];
}

const char *bg_aws_domain(const char *region) {
    static const bg_property partitions[] = {{"cn-", "amazonaws.com.cn"},    {"eusc-", "amazonaws.eu"},
                                             {"us-iso-", "c2s.ic.gov"},      {"us-isob-", "sc2s.sgov.gov"},
                                             {"us-isof-", "csp.hci.ic.gov"}, {"eu-isoe-", "cloud.adc-e.uk"}};
    for (size_t i = 0; i < BG_COUNT_OF(partitions); i++) {
        if (bg_text_after(region, partitions[i].key)) {
            return partitions[i].value;
        }
    }
    return "amazonaws.com";
}

static const char *endpoint_variable(const char *service) {
    char name[KEY_SIZE];
    (void)snprintf(name, sizeof name, "AWS_ENDPOINT_URL_%s", service);
    return bg_either(bg_variable(name), bg_variable("AWS_ENDPOINT_URL"));
}

const char *bg_aws_chain_endpoint(const bg_aws_chain *chain, const char *service) {
    char key[KEY_SIZE];
    (void)snprintf(key, sizeof key, "%s.endpoint_url", service);
    bg_make_lower(key);
    return bg_either(endpoint_variable(service), bg_either(bg_setting(&chain->services, key),
                                                           bg_setting(&chain->profile, "endpoint_url")));
}
