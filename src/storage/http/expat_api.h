/* The part of expat that we look up on first use. Nothing links to these names.
 * Compiled after the real <expat.h>, any mismatch is an error. */
#ifndef BG_STORAGE_HTTP_EXPAT_API_H
#define BG_STORAGE_HTTP_EXPAT_API_H

#ifndef XML_MAJOR_VERSION
enum XML_Status {
    XML_STATUS_OK = 1
};
#endif
_Static_assert(XML_STATUS_OK == 1, "expat's success");

typedef struct XML_ParserStruct *XML_Parser;
typedef void (*XML_StartElementHandler)(void *context, const char *name, const char **attributes);
typedef void (*XML_EndElementHandler)(void *context, const char *name);
typedef void (*XML_CharacterDataHandler)(void *context, const char *text, int size);
typedef void (*XML_StartDoctypeDeclHandler)(void *context, const char *name, const char *system_id,
                                            const char *public_id, int has_subset);

XML_Parser XML_ParserCreate(const char *encoding);
void XML_ParserFree(XML_Parser parser);
void XML_SetUserData(XML_Parser parser, void *context);
void XML_SetElementHandler(XML_Parser parser, XML_StartElementHandler start, XML_EndElementHandler end);
void XML_SetCharacterDataHandler(XML_Parser parser, XML_CharacterDataHandler handler);
void XML_SetStartDoctypeDeclHandler(XML_Parser parser, XML_StartDoctypeDeclHandler handler);
enum XML_Status XML_Parse(XML_Parser parser, const char *text, int size, int is_final);
enum XML_Status XML_StopParser(XML_Parser parser, unsigned char is_resumable);

#endif
