#include "tools/framepace-sample/keys.h"

#include "tools/common/tool.h"
#include "tools/framepace-sample/menu.h"

#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static struct termios saved_termios;
static bool is_terminal, is_raw, is_pipe, is_in_escape_sequence;

/* A background job gets SIGTTIN or SIGTTOU if it reads or configures its terminal. */
static bool can_read_input(void)
{
	return is_terminal ? tcgetpgrp(STDIN_FILENO) == getpgrp() : is_pipe;
}

void keys_open(void)
{
	struct stat input;

	is_pipe = fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode);
	is_terminal = tcgetattr(STDIN_FILENO, &saved_termios) == 0;
	if (is_terminal && can_read_input()) {
		struct termios raw = saved_termios;

		raw.c_lflag &= ~(ICANON | ECHO);
		is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
	}
}

static void handle_key(struct scene *scene, char key)
{
	/* An arrow is ESC [ or ESC O, and then A to D. */
	bool is_arrow = is_in_escape_sequence && key >= 'A' && key <= 'D';

	is_in_escape_sequence =
		key == '\033' || (is_in_escape_sequence && (key == '[' || key == 'O'));
	if (is_arrow)
		key = "kjlh"[key - 'A'];
	menu_move(scene, (key == 'j') - (key == 'k'), (key == 'l') - (key == 'h'));
	scene->paused ^= key == ' ';
	scene->is_drawn = false;
	if (key == 'q')
		stop_requested = true;
}

bool keys_read(struct scene *scene)
{
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };
	char keys[64];

	if (!can_read_input() || poll(&input, 1, 0) <= 0)
		return true;

	ssize_t count = read(STDIN_FILENO, keys, sizeof keys);

	for (ssize_t i = 0; i < count; i++)
		handle_key(scene, keys[i]);
	return count != 0;
}

void keys_close(void)
{
	if (is_raw && can_read_input())
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_termios);
}
