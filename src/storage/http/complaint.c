#include "storage/http/complaint.h"

#include "base/json.h"
#include "base/text.h"
#include "storage/http/url.h"
#include "storage/http/xml.h"

#include <stdio.h>

#define SHORTEST_SECRET 4
#define TELLING_PIECE 10

typedef struct words {
    const char *code;
    const char *message;
} words;

/* S3's and Azure's, and STS's one level down. */
static words read_xml(const bg_xml *root) {
    const bg_xml *inner = bg_xml_child(root, "Error");
    const bg_xml *error = inner ? inner : root;
    return (words){bg_xml_child_text(error, "Code"), bg_xml_child_text(error, "Message")};
}

static const char *either_member(const bg_json *object, const char *first, const char *second) {
    const char *text = bg_json_string(bg_json_member(object, first));
    return text ? text : bg_json_string(bg_json_member(object, second));
}

/* Google's, OAuth's, or a REST catalog's. */
static words read_json(const bg_json *root) {
    const char *aws_type = bg_json_string(bg_json_member(root, "__type"));
    if (aws_type) {
        const char *name = strrchr(aws_type, '#');
        return (words){name ? name + 1 : aws_type, either_member(root, "message", "Message")};
    }
    const bg_json *error = bg_json_member(root, "error");
    if (!error || error->kind != BG_JSON_OBJECT) {
        return (words){either_member(root, "error", "code"),
                       either_member(root, "error_description", "message")};
    }
    const bg_json *causes = bg_json_member(error, "errors");
    const char *reason = causes ? bg_json_string(bg_json_member(causes->first, "reason")) : NULL;
    return (words){reason ? reason : either_member(error, "status", "type"),
                   bg_json_string(bg_json_member(error, "message"))};
}

bg_complaint bg_complaint_of(const bg_http_response *response) {
    bg_arena arena = {0};
    const bg_bytes body = bg_buffer_bytes(&response->body);
    const bg_xml *xml;
    const bg_json *json;
    words said = {0};
    if (body.size > 0 && bg_json_parse(body, &arena, &json, NULL) == BERGY_OK) {
        said = read_json(json);
    } else if (body.size > 0 && bg_xml_parse(body, &arena, &xml, NULL) == BERGY_OK) {
        said = read_xml(xml);
    }
    const char *code = said.code ? said.code : bergy_properties_get(&response->headers, "x-ms-error-code");
    /* AWS may put a colon and a URL after the name. */
    const char *aws_type = bergy_properties_get(&response->headers, "x-amzn-errortype");
    code = code ? code : aws_type;
    const int code_size = code ? (int)strcspn(code, aws_type ? ":" : "") : 0;
    const char *message = said.message ? said.message : "";

    bg_complaint complaint;
    (void)snprintf(complaint.code, sizeof complaint.code, "%.*s", code_size, code ? code : "");
    (void)snprintf(complaint.text, sizeof complaint.text, "%d%s%s%s%.*s", response->status, code ? " " : "",
                   complaint.code, *message ? ": " : "", (int)strcspn(message, "\r\n"), message);
    bg_arena_release(&arena);
    return complaint;
}

bool bg_complaint_is_among(const bg_complaint *complaint, const char *const *codes) {
    while (*codes && strcmp(*codes, complaint->code) != 0) {
        codes++;
    }
    return *codes;
}

bool bg_complaint_is_throttling(const bg_complaint *complaint) {
    static const char *const codes[] = {"Throttling",
                                        "ThrottlingException",
                                        "ThrottledException",
                                        "RequestThrottled",
                                        "RequestThrottledException",
                                        "TooManyRequestsException",
                                        "RequestLimitExceeded",
                                        "BandwidthLimitExceeded",
                                        "PriorRequestNotComplete",
                                        "SlowDown",
                                        NULL};
    return bg_complaint_is_among(complaint, codes);
}

static void blank_pieces(char *text, const char *original, bg_bytes secret) {
    const size_t piece = BG_MIN(secret.size, TELLING_PIECE);
    const size_t size = strlen(original);
    for (size_t i = 0; piece >= SHORTEST_SECRET && i + piece <= size; i++) {
        if (memmem(secret.data, secret.size, original + i, piece)) {
            memset(text + i, '*', piece);
        }
    }
}

void bg_complaint_redact(bg_complaint *complaint, const char *secret) {
    if (!secret) {
        return;
    }
    const bg_complaint original = *complaint;
    bg_buffer encoded = {0};
    bg_buffer decoded = {0};
    bg_url_append_encoded(&encoded, bg_bytes_of_text(secret), "");
    bg_url_append_decoded(&decoded, bg_bytes_of_text(secret));
    blank_pieces(complaint->text, original.text, bg_bytes_of_text(secret));
    blank_pieces(complaint->text, original.text, bg_buffer_bytes(&encoded));
    blank_pieces(complaint->text, original.text, bg_buffer_bytes(&decoded));
    if (encoded.failed || decoded.failed) {
        complaint->text[strcspn(complaint->text, " ")] = '\0';
    }
    bg_buffer_release(&encoded);
    bg_buffer_release(&decoded);
}
