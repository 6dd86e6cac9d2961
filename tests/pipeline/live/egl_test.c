/* A forked DRAW makes its own EGL context, renders with it, and presents. */
#include "tests/pipeline/fixture.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <stdlib.h>

#define WIDTH 64
#define HEIGHT 48

static struct fpx_buffer *buffers[3];

static void attach_shader(GLuint program, GLenum type, const char *source)
{
	GLuint shader = glCreateShader(type);

	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

static int create_context(struct fpx_stage_call *call)
{
	static const EGLint config_attributes[] = { EGL_SURFACE_TYPE,
		                                    EGL_PBUFFER_BIT,
		                                    EGL_RENDERABLE_TYPE,
		                                    EGL_OPENGL_ES2_BIT,
		                                    EGL_ALPHA_SIZE,
		                                    8,
		                                    EGL_NONE };
	static const EGLint size[] = { EGL_WIDTH, WIDTH, EGL_HEIGHT, HEIGHT, EGL_NONE };
	static const EGLint version[] = { EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE };
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
	EGLConfig config;
	EGLint count = 0;

	if (!eglInitialize(display, NULL, NULL) ||
	    !eglChooseConfig(display, config_attributes, &config, 1, &count) || !count)
		return -ENODEV;

	EGLSurface surface = eglCreatePbufferSurface(display, config, size);
	if (!eglMakeCurrent(display, surface, surface,
	                    eglCreateContext(display, config, EGL_NO_CONTEXT, version)))
		return -ENODEV;

	GLuint program = glCreateProgram();
	attach_shader(program, GL_VERTEX_SHADER,
	              "attribute vec4 corner; void main() { gl_Position = corner; }");
	attach_shader(program, GL_FRAGMENT_SHADER,
	              "void main() { gl_FragColor = vec4(1, 0, 0, 1); }");
	glLinkProgram(program);
	glUseProgram(program);
	return glGetError() ? -EIO : log_call(call);
}

/* Draws a red triangle over pixel (0, 0). The background's blue value is the frame number. */
static int render_triangle(struct fpx_stage_call *call)
{
	static const GLfloat corners[] = { -1, -1, 1, -1, -1, 1 };
	struct fpx_buffer *buffer = call->present->buffer;
	char *pixels = fpx_buffer_pixels(buffer);

	glClearColor(0, 0, (float)call->number / 255, 1);
	glClear(GL_COLOR_BUFFER_BIT);
	glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
	glEnableVertexAttribArray(0);
	glDrawArrays(GL_TRIANGLES, 0, 3);
	for (int y = 0; y < HEIGHT; y++)
		glReadPixels(0, y, WIDTH, 1, GL_BGRA_EXT, GL_UNSIGNED_BYTE,
		             pixels + y * fpx_buffer_stride(buffer));
	return glGetError() ? -EIO
	                    : log_value(call, buffer == buffers[1]   ? 1
	                                      : buffer == buffers[2] ? 2
	                                                             : 0);
}

START_TEST(a_forked_draw_renders_with_egl)
{
	struct fpx_pipe_options pipe_options = { .size = sizeof(pipe_options),
		                                 .flags = FPX_PIPE_OWN_BUFFERS };

	setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
	setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
	fixture_create_without_pipe("cull=process,draw=process");
	fixture.plane = fixture_add_plane(0);
	for (int i = 0; i < COUNT(buffers); i++)
		ASSERT_SUCCESS(fpx_buffer_create(fixture.plane, NULL, &buffers[i]));
	ASSERT_SUCCESS(fpx_pipeline_add_pipe(fixture.pipeline, fixture.plane, &pipe_options,
	                                     &fixture.pipe));
	fixture_set_stage(FPX_STAGE_DRAW, (struct fpx_stage_options){ .init = create_context,
	                                                              .timeout_ns = FPX_FOREVER });
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = render_triangle });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture_run_frames(FRAME_COUNT);

	const struct log_entry *last = wait_for_entry(FPX_STAGE_DRAW, FRAME_COUNT);
	struct fpx_buffer *shown = buffers[last->value];
	const uint32_t *pixels = fpx_buffer_pixels(shown);

	ck_assert_int_ne(last->pid, getpid());
	ck_assert_int_le(wait_for_statistics(fixture.plane, last->frame.token).result,
	                 FPX_FRAME_LATE);
	ck_assert_int_eq(fpx_buffer_age(shown), 1);
	ck_assert_uint_eq(pixels[0], 0xffff0000);
	ck_assert_uint_eq(pixels[(HEIGHT - 1) * fpx_buffer_stride(shown) / 4 + WIDTH - 1],
	                  0xff000000 + FRAME_COUNT);
	fixture_destroy();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_forked_draw_renders_with_egl);
}
