#ifndef BERGY_CLEANUP_H
#define BERGY_CLEANUP_H

#include <bergy/maintain.h>

#endif
