// Each function makes a context current on this thread and returns NULL, or else says what failed.
// The few declarations needed are spelled out, so that building takes no graphics headers.

#include <dlfcn.h>
#include <stddef.h>

typedef void* Handle;

const char* headless_egl(void) {
  enum {
    NONE = 0x3038, SURFACE_TYPE = 0x3033, PBUFFER_BIT = 1, RENDERABLE_TYPE = 0x3040, OPENGL_BIT = 8,
    OPENGL_API = 0x30A2, PLATFORM_DEVICE = 0x313F, PLATFORM_SURFACELESS = 0x31DD, MAX_DEVICES = 16,
  };
  Handle egl = dlopen("libEGL.so.1", RTLD_NOW);
  if (!egl) return dlerror();
  void* (*find)(const char*) = dlsym(egl, "eglGetProcAddress");
  unsigned (*list_devices)(int, Handle*, int*) = find("eglQueryDevicesEXT");
  Handle (*get_display)(unsigned, Handle, const int*) = find("eglGetPlatformDisplayEXT");
  unsigned (*initialize)(Handle, int*, int*) = dlsym(egl, "eglInitialize");
  unsigned (*bind_api)(unsigned) = dlsym(egl, "eglBindAPI");
  unsigned (*choose_config)(Handle, const int*, Handle*, int, int*) = dlsym(egl, "eglChooseConfig");
  Handle (*create_context)(Handle, Handle, Handle, const int*) = dlsym(egl, "eglCreateContext");
  unsigned (*make_current)(Handle, Handle, Handle, Handle) = dlsym(egl, "eglMakeCurrent");

  // Each device is tried, and then Mesa's platform that needs none.
  Handle devices[MAX_DEVICES];
  int ndevices = 0;
  if (list_devices) list_devices(MAX_DEVICES, devices, &ndevices);
  for (int i = 0; get_display && i <= ndevices; i++) {
    Handle display = i < ndevices ? get_display(PLATFORM_DEVICE, devices[i], NULL)
                                  : get_display(PLATFORM_SURFACELESS, NULL, NULL);
    const int wanted[] = {SURFACE_TYPE, PBUFFER_BIT, RENDERABLE_TYPE, OPENGL_BIT, NONE};
    Handle config, context;
    int nconfigs;
    if (display && initialize(display, NULL, NULL) && bind_api(OPENGL_API) &&
        choose_config(display, wanted, &config, 1, &nconfigs) && nconfigs > 0 &&
        (context = create_context(display, config, NULL, NULL)) &&
        make_current(display, NULL, NULL, context)) {
      // MuJoCo takes the first loader among the global symbols, so EGL joins them only once it works.
      return dlopen("libEGL.so.1", RTLD_NOW | RTLD_GLOBAL) ? NULL : dlerror();
    }
  }
  return "no driver offers OpenGL";
}

const char* headless_osmesa(void) {
  enum { RGBA = 0x1908, UNSIGNED_BYTE = 0x1401 };
  const char* names[] = {"libOSMesa.so.8", "libOSMesa.so.6", "libOSMesa.so"};
  Handle osmesa = NULL;
  for (int i = 0; i < 3 && !osmesa; i++) osmesa = dlopen(names[i], RTLD_NOW | RTLD_GLOBAL);
  if (!osmesa) return dlerror();
  Handle (*create_context)(unsigned, Handle) = dlsym(osmesa, "OSMesaCreateContext");
  unsigned char (*make_current)(Handle, void*, unsigned, int, int) = dlsym(osmesa, "OSMesaMakeCurrent");
  static unsigned char pixel[4];  // MuJoCo draws into buffers of its own
  Handle context = create_context(RGBA, NULL);
  return context && make_current(context, pixel, UNSIGNED_BYTE, 1, 1) ? NULL : "it gave no context";
}

const char* headless_cgl(void) {
  Handle cgl = dlopen("/System/Library/Frameworks/OpenGL.framework/OpenGL", RTLD_NOW);
  if (!cgl) return dlerror();
  int (*choose_format)(const int*, Handle*, int*) = dlsym(cgl, "CGLChoosePixelFormat");
  int (*create_context)(Handle, Handle, Handle*) = dlsym(cgl, "CGLCreateContext");
  int (*make_current)(Handle) = dlsym(cgl, "CGLSetCurrentContext");
  const int any[] = {0};
  Handle format, context;
  int nformats;
  int failed = choose_format(any, &format, &nformats) || !format ||
               create_context(format, NULL, &context) || make_current(context);
  return failed ? "it gave no context" : NULL;
}
