#ifndef BERGY_AUDIT_H
#define BERGY_AUDIT_H

#include <bergy/maintain.h>

#endif
