/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Taking the terminal, reading its keys, and giving it back. */
#ifndef SNAG_TOP_TERMINAL_H
#define SNAG_TOP_TERMINAL_H

#include <stdbool.h>

#define NO_KEY (-1)

/* Whether there is one to take. */
bool terminal_is_there(void);
int terminal_open(void);
/* Does nothing if it is not open. */
void terminal_close(void);
/* Waits for so long, or for ever with -1. A terminal that has hung up gives Ctrl-C. */
int terminal_key(int timeout_ms);
bool terminal_has_utf8(void);

#endif
