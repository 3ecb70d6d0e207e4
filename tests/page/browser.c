#include "page/browser.h"

#include "report/html.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* Chromium reads commands from the first of these, and answers on the second. */
#define COMMAND_DESCRIPTOR 3
#define ANSWER_DESCRIPTOR 4

static const char helpers[] =
    "const one = (selector) => document.querySelector(selector);"
    "const all = (selector) => [...document.querySelectorAll(selector)];"
    "const textOf = (selector) => {"
    "  const copy = one(selector).cloneNode(true);"
    "  for (const code of copy.querySelectorAll('.fix .code'))"
    "    code.textContent = '`' + code.textContent + '`';"
    "  return copy.textContent.replaceAll('\\xa0', ' ');"
    "};"
    "const picture = (selector) => one(selector).toDataURL();"
    "const colours = (selector) => {"
    "  const { width, height } = one(selector);"
    "  const copy = new OffscreenCanvas(width, height).getContext('2d');"
    "  copy.drawImage(one(selector), 0, 0);"
    "  const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);"
    "  const style = getComputedStyle(document.documentElement);"
    "  const has = (name) => pixels.includes(parseInt("
    "    `ff${style.getPropertyValue(`--${name}`).match(/\\w\\w/g).reverse().join('')}`, 16));"
    "  return ['blue', 'orange', 'vermilion', 'slate', 'mist'].filter(has);"
    "};";

static struct {
    pid_t pid;
    FILE *commands;
    FILE *answers;
    char folder[64];
    char address[128];
    char session[128];
    json_int_t last_id;
    unsigned page_count;
    bool has_loaded;
    /* The first event that a good page never causes. */
    char trouble[1024];
} browser;

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is_trouble(const char *method, const json_t *parameters)
{
    if (strcmp(method, "Network.requestWillBeSent") == 0) {
        const char *address = text_at(json_object_get(parameters, "request"), "url");
        return strcmp(address, browser.address) != 0 && strcmp(address, "data:,") != 0;
    }
    if (strcmp(method, "Log.entryAdded") == 0)
        return strcmp(text_at(json_object_get(parameters, "entry"), "level"), "error") == 0;
    return strcmp(method, "Runtime.exceptionThrown") == 0 ||
           strcmp(method, "Page.javascriptDialogOpening") == 0;
}

static json_t *receive(void)
{
    char *line = NULL;
    size_t capacity = 0;
    if (getdelim(&line, &capacity, '\0', browser.answers) < 0)
        fail_msg("Chromium has ended. Its messages are in %s/log", browser.folder);
    json_t *message = json_loads(line, 0, NULL);
    const char *method = text_at(message, "method");
    browser.has_loaded |= strcmp(method, "Page.loadEventFired") == 0;
    if (!browser.trouble[0] && is_trouble(method, json_object_get(message, "params")))
        (void)snprintf(browser.trouble, sizeof browser.trouble, "%s", line);
    free(line);
    /* Nothing answers while a dialog is open. */
    if (strcmp(method, "Page.javascriptDialogOpening") == 0)
        fail_msg("The page opened a dialog");
    return message;
}

/* Takes the parameters over. The caller releases the result. */
static json_t *call(const char *method, json_t *parameters)
{
    json_t *command =
        json_pack("{sI,ss,so,ss*}", "id", ++browser.last_id, "method", method, "params", parameters,
                  "sessionId", browser.session[0] ? browser.session : NULL);
    assert_int_equal(json_dumpf(command, browser.commands, JSON_COMPACT), 0);
    json_decref(command);
    (void)fputc('\0', browser.commands);
    (void)fflush(browser.commands);
    for (;;) {
        json_t *message = receive();
        bool is_answer = json_integer_value(json_object_get(message, "id")) == browser.last_id;
        json_t *result = is_answer ? json_incref(json_object_get(message, "result")) : NULL;
        if (is_answer && !result)
            fail_msg("%s: %s", method, text_at(json_object_get(message, "error"), "message"));
        json_decref(message);
        if (is_answer)
            return result;
    }
}

static void order(const char *method, json_t *parameters)
{
    json_decref(call(method, parameters));
}

/* The caller releases the value. */
static json_t *evaluate(const char *expression)
{
    json_t *result = call("Runtime.evaluate", json_pack("{ss,sb,sb}", "expression", expression,
                                                        "returnByValue", 1, "awaitPromise", 1));
    if (json_object_get(result, "exceptionDetails"))
        fail_msg("%s: %s", expression, text_at(json_object_get(result, "result"), "description"));
    json_t *value = json_incref(json_object_get(json_object_get(result, "result"), "value"));
    json_decref(result);
    return value;
}

static _Noreturn void become_chromium(const char *program, int commands, int answers)
{
    char profile[128];
    char log[128];
    (void)snprintf(profile, sizeof profile, "--user-data-dir=%s/profile", browser.folder);
    (void)snprintf(log, sizeof log, "%s/log", browser.folder);
    /* Out of the way first, since a pipe may already have one of the two numbers. */
    commands = fcntl(commands, F_DUPFD_CLOEXEC, ANSWER_DESCRIPTOR + 1);
    answers = fcntl(answers, F_DUPFD_CLOEXEC, ANSWER_DESCRIPTOR + 1);
    if (!freopen(log, "w", stderr) || dup2(commands, COMMAND_DESCRIPTOR) < 0 ||
        dup2(answers, ANSWER_DESCRIPTOR) < 0 || setenv("XDG_CONFIG_HOME", browser.folder, 1) != 0)
        _exit(1);
    /* Its sandbox cannot start as root, nor in most containers. */
    execl(program, program, "--headless", "--remote-debugging-pipe", "--no-sandbox",
          "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
          "--disable-background-networking", "--disable-component-update",
          "--host-resolver-rules=MAP * ~NOTFOUND", profile, "about:blank", (char *)NULL);
    _exit(1);
}

static void open_tab(void)
{
    json_t *target = call("Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    json_t *session =
        call("Target.attachToTarget",
             json_pack("{ss,sb}", "targetId", text_at(target, "targetId"), "flatten", 1));
    (void)snprintf(browser.session, sizeof browser.session, "%s", text_at(session, "sessionId"));
    json_decref(target);
    json_decref(session);
    order("Page.enable", json_object());
    order("Runtime.enable", json_object());
    order("Log.enable", json_object());
    order("Network.enable", json_object());
}

void browser_start(const char *program)
{
    int commands[2];
    int answers[2];
    (void)snprintf(browser.folder, sizeof browser.folder, "/tmp/millpond-page-XXXXXX");
    assert_non_null(mkdtemp(browser.folder));
    assert_int_equal(pipe2(commands, O_CLOEXEC), 0);
    assert_int_equal(pipe2(answers, O_CLOEXEC), 0);
    browser.pid = fork();
    assert_true(browser.pid >= 0);
    if (browser.pid == 0)
        become_chromium(program, commands[0], answers[1]);
    (void)signal(SIGPIPE, SIG_IGN);
    close(commands[0]);
    close(answers[1]);
    browser.commands = fdopen(commands[1], "w");
    browser.answers = fdopen(answers[0], "r");
    open_tab();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    (void)remove(path);
    return 0;
}

/* Chromium ends when its pipe does. */
void browser_stop(void)
{
    (void)fclose(browser.commands);
    (void)waitpid(browser.pid, NULL, 0);
    (void)fclose(browser.answers);
    (void)nftw(browser.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void browser_show(const struct mp_report *report, int width)
{
    (void)snprintf(browser.address, sizeof browser.address, "file://%s/%u.html", browser.folder,
                   ++browser.page_count);
    FILE *file = fopen(browser.address + strlen("file://"), "w");
    assert_non_null(file);
    assert_true(mp_report_write_html(file, report));
    assert_int_equal(fclose(file), 0);

    order("Emulation.setDeviceMetricsOverride",
          json_pack("{si,si,si,sb}", "width", width, "height", 900, "deviceScaleFactor", 1,
                    "mobile", 0));
    browser.has_loaded = false;
    browser.trouble[0] = '\0';
    order("Page.navigate", json_pack("{ss}", "url", browser.address));
    while (!browser.has_loaded)
        json_decref(receive());
    json_decref(evaluate(helpers));
    browser_expect("new Promise((done) => requestAnimationFrame(() => done(true)))");
}

void browser_expect(const char *format, ...)
{
    char expression[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(expression, sizeof expression, format, arguments);
    va_end(arguments);
    json_t *value = evaluate(expression);
    if (browser.trouble[0])
        fail_msg("The page caused %s", browser.trouble);
    if (!json_is_true(value))
        fail_msg("Not true in the page: %s", expression);
    json_decref(value);
}

void browser_expect_text(const char *selector, const char *text)
{
    char expression[256];
    (void)snprintf(expression, sizeof expression, "textOf('%s')", selector);
    json_t *shown = evaluate(expression);
    if (!strstr(json_string_value(shown), text))
        fail_msg("%s lacks \"%s\": %s", selector, text, json_string_value(shown));
    json_decref(shown);
    browser_expect("one('%s').getClientRects().length > 0", selector);
}

static void use_mouse(const char *action, const char *selector, double across, double down)
{
    char expression[512];
    (void)snprintf(expression, sizeof expression,
                   "{ one('%s').scrollIntoView({ block: 'center' });"
                   "  const box = one('%s').getBoundingClientRect();"
                   "  ({ x: box.x + %f * box.width, y: box.y + %f * box.height, type: '%s',"
                   "     button: 'left', clickCount: 1 }) }",
                   selector, selector, across, down, action);
    order("Input.dispatchMouseEvent", evaluate(expression));
}

void browser_click(const char *selector, double across, double down)
{
    use_mouse("mousePressed", selector, across, down);
    use_mouse("mouseReleased", selector, across, down);
}

void browser_drag(const char *selector, double from_across, double to_across)
{
    use_mouse("mousePressed", selector, from_across, 0.5);
    use_mouse("mouseMoved", selector, to_across, 0.5);
    use_mouse("mouseReleased", selector, to_across, 0.5);
}

void browser_press(const char *selector, const char *key)
{
    browser_expect("one('%s').focus(), document.activeElement === one('%s')", selector, selector);
    const char *text = strcmp(key, "Enter") == 0 ? "\r" : "";
    order("Input.dispatchKeyEvent",
          json_pack("{ss,ss,ss}", "type", "keyDown", "key", key, "text", text));
    order("Input.dispatchKeyEvent", json_pack("{ss,ss}", "type", "keyUp", "key", key));
}

bool browser_refuses_scripts(void)
{
    json_t *has_run = evaluate("{ const script = document.createElement('script');"
                               "  script.append(new Text('window.hasRun = true'));"
                               "  document.body.append(script);"
                               "  'hasRun' in window }");
    bool is_refused = json_is_false(has_run);
    json_decref(has_run);
    return is_refused;
}
