#ifndef BERGY_REFS_H
#define BERGY_REFS_H

#include <bergy/maintain.h>

#endif
