#ifndef BERGY_COMPACT_H
#define BERGY_COMPACT_H

#include <bergy/maintain.h>

#endif
