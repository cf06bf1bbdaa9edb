/* Whether a value is a secret, going by the name that it has and the place where it stands. */
#pragma once

#include <stdbool.h>

#include "base/stretch.h"

#define SECRET_NAME_MAX_BYTES 64 /* Of a longer name, only the end is read. */

enum secret_place {
	IN_SETTING, /* A variable, a parameter, an option, or a member of an object. */
	IN_QUERY,
	IN_HEADER,
};

/* Each answer needs less of the value than the one before. */
enum secret_name {
	NAMES_NO_SECRET,
	NAMES_SECRET_IF_RANDOM, /* As "auth" and "token_2026" do, and "key" in a query. */
	NAMES_SECRET,
};

enum secret_name secret_name(struct stretch name, enum secret_place place);

/* Whether the value is a secret, under a name for which secret_name gave this answer. */
bool secret_value(enum secret_name name, struct stretch value);

/* The secret part of USER:PASSWORD. Services that take a token want it in either place. */
struct stretch secret_of_login(struct stretch login);
