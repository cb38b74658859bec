#ifndef BERGY_HEALTH_H
#define BERGY_HEALTH_H

#include <bergy/maintain.h>

#endif
