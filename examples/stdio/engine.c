/* A small engine that speaks decodebench's stdio protocol (see docs/stdio-protocol.md).
 *
 *     cc -O2 -o toy engine.c
 *     decodebench sweep --engine stdio:./toy --threads 1 --draft 0,2 --drafter ngram
 *
 * A token is a byte. The model predicts one from the two before it, by counting what followed
 * them earlier in the context; like attention, a pass reads the whole context. To adapt this
 * file, keep the JSON and protocol parts and replace the model. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VOCABULARY = 256, MAX_DRAFT = 8, MAX_CONTEXT = 1 << 20 };

static void *resize(void *memory, size_t bytes) {
    if (!(memory = realloc(memory, bytes))) {
        fputs("error: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

/* ---- JSON. A value is a pointer to its first character in the line, or NULL if absent. ---- */

static const char *skip_any(const char *p, const char *characters) { return p + strspn(p, characters); }

/* Returns the end of the string, object, array or word at p. */
static const char *skip_value(const char *p) {
    int depth = 0;
    if (!strchr("\"{[", *p)) return p + strcspn(p, ",]}");
    do {
        if (*p == '"') {
            for (p++; *p && *p != '"'; p++)
                if (*p == '\\' && p[1]) p++;
        } else if (*p == '{' || *p == '[') {
            depth++;
        } else if (*p == '}' || *p == ']') {
            depth--;
        }
    } while (*p && *++p && depth > 0);
    return p;
}

static int equals(const char *value, const char *text) {
    size_t n = strlen(text);
    return value && *value == '"' && !strncmp(value + 1, text, n) && value[n + 1] == '"';
}

/* Returns an object's own field. Others are passed over whole, so a prompt cannot pose as one. */
static const char *field(const char *object, const char *name) {
    if (!object || *object != '{') return NULL;
    for (const char *key = skip_any(object + 1, " \t"); *key == '"';) {
        const char *value = skip_any(skip_value(key), " \t:");
        if (equals(key, name)) return value;
        key = skip_any(skip_value(value), " \t,");
    }
    return NULL;
}

static double number(const char *value) { return value ? strtod(value, NULL) : 0; }

/* Returns a number from low to high as an int, and -1 for any other. */
static int within(double x, int low, int high) { return x >= low && x <= high ? (int)x : -1; }

/* Returns the code of a \uXXXX escape, or -1 if there is none at p. */
static long escaped_code(const char *p) {
    char digits[5] = {0};
    if (p[0] != '\\' || p[1] != 'u' || strspn(p + 2, "0123456789abcdefABCDEF") < 4) return -1;
    return strtol(memcpy(digits, p + 2, 4), NULL, 16);
}

static int put_utf8(uint8_t *out, long code) {
    static const uint8_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (int i = more; i > 0; i--, code >>= 6) out[i] = (uint8_t)(0x80 | (code & 0x3F));
    out[0] = (uint8_t)(lead[more] | code);
    return more + 1;
}

/* Decodes a string into out, which is as long as the line, and returns its length in bytes. */
static int string_bytes(const char *p, uint8_t *out) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    int n = 0;
    if (!p || *p++ != '"') return 0;
    while (*p && *p != '"') {
        long code = escaped_code(p);
        if (code >= 0) {
            long low = escaped_code(p += 6);
            if (code >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37) { /* a surrogate pair */
                code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
                p += 6;
            }
            n += put_utf8(out + n, code >> 11 == 0x1B ? 0xFFFD : code);
        } else if (*p == '\\' && p[1]) {
            const char *letter = strchr(letters, p[1]);
            out[n++] = (uint8_t)(letter ? controls[letter - letters] : p[1]);
            p += 2;
        } else {
            out[n++] = (uint8_t)*p++;
        }
    }
    return n;
}

/* Decodes an array of token ids into out and returns how many, or -1 if one is not a token. */
static int token_ids(const char *p, uint8_t *out) {
    int n = 0;
    if (!p || *p != '[') return 0;
    for (p = skip_any(p + 1, " \t"); *p != ']';) {
        char *end;
        long id = strtol(p, &end, 10);
        if (end == p || id < 0 || id >= VOCABULARY) return -1;
        out[n++] = (uint8_t)id;
        p = skip_any(end, " \t,");
    }
    return n;
}

/* ---- The model ---- */

static struct {
    int capacity, draft; /* fixed by load */
    int length;          /* tokens in the context */
    uint8_t *tokens;     /* [capacity] */
    uint16_t *keys;      /* [capacity] the two tokens before each: this model's KV cache */
    uint64_t random;
} model;

static uint16_t key_at(int position) {
    return (uint16_t)(position < 2 ? 0 : model.tokens[position - 2] << 8 | model.tokens[position - 1]);
}

static void append(uint8_t token) {
    model.keys[model.length] = key_at(model.length);
    model.tokens[model.length++] = token;
}

/* Keeps the part of the context that the prompt starts with, and returns its length. */
static int prefill(const uint8_t *prompt, int count) {
    int cached = 0;
    while (cached < count && cached < model.length && model.tokens[cached] == prompt[cached]) cached++;
    for (model.length = cached; model.length < count;) append(prompt[model.length]);
    return cached;
}

/* One pass over the context. Row r weighs each token as the one at position first + r. */
static void forward(int first, int rows, double weights[][VOCABULARY]) {
    uint16_t queries[MAX_DRAFT + 1];
    memset(weights, 0, rows * sizeof *weights);
    for (int r = 0; r < rows; r++) queries[r] = key_at(first + r);
    for (int i = 0; i < model.length; i++)
        for (int r = i < first ? 0 : i - first + 1; r < rows; r++) {
            int differ = model.keys[i] ^ queries[r];
            weights[r][model.tokens[i]] += !differ ? 1 : !(differ & 0xFF) ? 1e-2 : 1e-4;
        }
}

/* Returns x to a positive power, for x from 0 to 1, with no need to link libm. */
static double power(double x, double exponent) {
    double result = 1;
    for (; exponent >= 1 && result > 1e-30; exponent--) result *= x;
    for (int bit = 0; bit < 12 && exponent < 1; bit++) { /* each binary digit is one more square root */
        double root = 1;
        for (int i = 0; i < 24; i++) root = (root + x / root) / 2;
        x = root;
        if ((exponent *= 2) >= 1) result *= x, exponent--;
    }
    return result;
}

static double uniform(void) { /* SplitMix64 */
    uint64_t z = model.random += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return (double)((z ^ z >> 31) >> 11) / 9007199254740992.0;
}

static uint8_t sample(double weights[VOCABULARY], double temperature) {
    int best = 0;
    for (int t = 1; t < VOCABULARY; t++)
        if (weights[t] > weights[best]) best = t;
    if (temperature < 1e-3) return (uint8_t)best;
    double top = weights[best], total = 0;
    for (int t = 0; t < VOCABULARY; t++)
        if (weights[t] > 0) total += weights[t] = power(weights[t] / top, 1 / temperature);
    double left = uniform() * total;
    for (int t = 0; t < VOCABULARY; t++)
        if ((left -= weights[t]) < 0) return (uint8_t)t;
    return (uint8_t)best;
}

/* Appends up to `most` guesses: what followed the last two tokens when they were last seen. */
static int draft(int most) {
    int from = model.length - 1, count = 0;
    if (most < 1) return 0;
    for (uint16_t key = key_at(model.length); from >= 2 && model.keys[from] != key;) from--;
    for (; from >= 2 && count < most; count++) append(model.tokens[from + count]);
    return count;
}

/* Adds one token and the guesses before it that held, and returns how many were guessed. A guess
 * holds only if the model samples it too, so the output is the same at every depth. */
static int step(int most, double temperature) {
    double weights[MAX_DRAFT + 1][VOCABULARY];
    int first = model.length, drafted = draft(most);
    forward(first, drafted + 1, weights);
    for (int r = 0;; r++) {
        uint8_t token = sample(weights[r], temperature);
        if (r == drafted || token != model.tokens[first + r]) {
            model.length = first + r;
            append(token);
            return drafted;
        }
    }
}

/* ---- The protocol ---- */

static char *line;       /* the message being handled */
static uint8_t *scratch; /* as long as the line, for what is decoded from it */

/* Sends what has been printed, and reads the next message. Exits when the runner has gone. */
static const char *receive(void) {
    static size_t size;
    size_t n = 0;
    fflush(stdout);
    for (int c = 0; c != '\n'; line[n++] = (char)c) {
        if ((c = getchar()) == EOF) exit(0);
        if (n + 2 > size) {
            size = 2 * size + 4096;
            line = resize(line, size);
            scratch = resize(scratch, size);
        }
    }
    line[n] = 0;
    return skip_any(line, " \t\r\n");
}

static void fail(const char *message) { printf("{\"type\":\"error\",\"message\":\"%s\"}\n", message); }

static void refuse(const char *message) {
    printf("{\"type\":\"error\",\"unsupported\":true,\"message\":\"%s\"}\n", message);
}

static void print_ids(const char *type, const uint8_t *ids, int count) {
    printf("{\"type\":\"%s\",\"ids\":[", type);
    for (int i = 0; i < count; i++) printf(i ? ",%d" : "%d", ids[i]);
    printf("]");
}

static void load(const char *settings) {
    int context = within(number(field(settings, "context")), 1, MAX_CONTEXT);
    int depth = within(number(field(settings, "draft")), 0, MAX_DRAFT);
    if (!equals(field(settings, "backend"), "cpu")) {
        refuse("this engine has only the cpu backend; ask for that");
    } else if (depth < 0 || (depth > 0 && !equals(field(settings, "drafter"), "ngram"))) {
        refuse("this engine drafts only with ngram, to a depth of 8; ask for that");
    } else if (context < 0) {
        refuse("this engine holds from 1 to 1024k tokens; ask for a context in that range");
    } else {
        model.capacity = context, model.draft = depth, model.length = 0;
        model.tokens = resize(model.tokens, context);
        model.keys = resize(model.keys, context * sizeof *model.keys);
        /* What is in effect, not what was asked. The cache has 16 bits to a token. */
        printf("{\"type\":\"load\",\"settings\":{\"model\":\"order-2\",\"backend\":\"cpu\",\"context\":%d,\"draft\":%d,"
               "\"drafter\":\"%s\",\"kv_type\":\"f16\",\"threads\":1}}\n",
               context, depth, depth ? "ngram" : "none");
    }
}

static void generate(const char *request, int pause) {
    int count = token_ids(field(request, "prompt"), scratch);
    if (count == 0) count = string_bytes(field(request, "text"), scratch);
    int wanted = within(number(field(request, "max_tokens")), 1, MAX_CONTEXT), end = count + wanted;
    if (count < 1 || wanted < 1) {
        fail("the request is empty or has an unknown token; send bytes, and max_tokens above 0");
        return;
    }
    if (end > model.capacity) {
        fail("the prompt and the reply exceed the context; load with a larger one");
        return;
    }
    double temperature = number(field(request, "temperature"));
    const char *seed = field(request, "seed");
    model.random = seed ? strtoul(seed, NULL, 10) : 0;
    int cached = prefill(scratch, count);
    while (model.length < end) {
        int first = model.length, room = end - first - 1;
        int drafted = step(first == count ? 0 : room < model.draft ? room : model.draft, temperature);
        print_ids("step", model.tokens + first, model.length - first);
        printf(",\"drafted\":%d,\"accepted\":%d}\n", drafted, model.length - first - 1);
        fflush(stdout); /* the runner times each step by its arrival */
        if (pause && first == count) receive(); /* continue */
    }
    printf("{\"type\":\"generate\",\"result\":{\"prompt_tokens\":%d,\"cached_tokens\":%d,"
           "\"memory\":{\"kv_bytes\":%zu,\"kv_allocated_bytes\":%zu}}}\n",
           count, cached, count * sizeof *model.keys, model.capacity * sizeof *model.keys);
}

int main(void) {
    for (;;) {
        const char *message = receive(), *type = field(message, "type"), *pause = field(message, "pause");
        if (!*message) continue;
        if (equals(type, "hello")) {
            puts("{\"type\":\"hello\",\"protocol\":1,\"name\":\"toy\",\"version\":\"1.0\",\"abilities\":[\"tokenize\",\"pause\"]}");
        } else if (equals(type, "load")) {
            load(field(message, "settings"));
        } else if (equals(type, "tokenize")) {
            print_ids("tokenize", scratch, string_bytes(field(message, "text"), scratch));
            puts("}");
        } else if (equals(type, "generate")) {
            generate(field(message, "request"), pause && *pause == 't');
        } else {
            refuse("this engine takes no such request; send hello, load, tokenize or generate");
        }
    }
}
