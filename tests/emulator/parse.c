#include "memory.h"
#include "program.h"

#include "core/grow.h"
#include "core/hash.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SYMBOL_PLACES = 1 << 18, GLOBAL_BYTES = 1 << 16 };

typedef struct token {
    const char *text;
    int length;
} token;

typedef struct symbol {
    token name;
    int scope, number;
} symbol;

typedef struct parser {
    const char *at;
    int line;
    const char *kernel;
    token now;
    program *made;
    symbol *symbols;
    int scope;                   /* 0 outside the functions */
    int function;                /* its first register; 0 in the kernel */
    symbol hidden[MAX_OPERANDS]; /* by the predicates of inline assembly, until its closing brace */
    int hidden_count;
    int dynamic_shared;
    unsigned global_bytes;
    rp_error *error;
} parser;

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || (c && strchr("_.%$", c));
}

/* Returns the token that it leaves. */
static token advance(parser *p) {
    token left = p->now;
    while (isspace((unsigned char)*p->at) || !strncmp(p->at, "//", 2)) {
        p->line += *p->at == '\n';
        p->at += *p->at == '/' ? strcspn(p->at, "\n") : 1;
    }
    const char *first = p->at;
    while (is_word_character(*p->at) || !strncmp(p->at, "::", 2))
        p->at += *p->at == ':' ? 2 : 1;
    p->at += p->at == first && *p->at;
    p->now = (token){first, (int)(p->at - first)};
    return left;
}

static bool is(token word, const char *text) {
    return !strncmp(word.text, text, word.length) && !text[word.length];
}

static bool accept(parser *p, const char *text) {
    return is(p->now, text) && advance(p).length;
}

static void skip_past(parser *p, const char *text) {
    while (p->now.length && !accept(p, text))
        advance(p);
}

static int find_word(token word, const char *const *words, int count) {
    while (count-- && !is(word, words[count]))
        continue;
    return count;
}

static int refuse(const parser *p, token word) {
    return rp_fail(p->error, RP_ERROR_UNSUPPORTED, "line %d: '%.*s' is not emulated", p->line, word.length,
                   word.text);
}

static int add_register(parser *p, uint64_t value) {
    program *made = p->made;
    made->first_values = rp_grow(made->first_values, made->registers, &made->register_room, sizeof value);
    if (!made->first_values)
        abort();
    made->first_values[made->registers] = value;
    return (int)made->registers++;
}

static symbol *find_symbol(const parser *p, token name, int scope) {
    for (uint64_t place = rp_hash(RP_HASH_START + scope, name.text, name.length);; place++) {
        symbol *found = &p->symbols[place % SYMBOL_PLACES];
        if (!found->number || (found->scope == scope && found->name.length == name.length &&
                               !memcmp(found->name.text, name.text, name.length)))
            return found;
    }
}

static int name_register(parser *p, token name, int number) {
    *find_symbol(p, name, p->scope) = (symbol){name, p->scope, number};
    return number;
}

/* Registers and labels come to be when they are first named. */
static int register_named(parser *p, token name) {
    int number = find_symbol(p, name, p->scope)->number;
    number = number ? number : find_symbol(p, name, 0)->number;
    return number ? number : name_register(p, name, add_register(p, 0x7b7b7b7b7b7b7b7b));
}

static uint64_t take_number(parser *p) {
    bool is_negative = accept(p, "-");
    const char *digits = advance(p).text;
    bool is_float = digits[0] == '0' && (tolower(digits[1]) == 'f' || tolower(digits[1]) == 'd');
    uint64_t value = is_float ? strtoull(digits + 2, NULL, 16) : strtoull(digits, NULL, 0);
    return is_negative ? -value : value;
}

static int take_register(parser *p) {
    bool is_number = isdigit((unsigned char)*p->now.text) || is(p->now, "-");
    return is_number ? add_register(p, take_number(p)) : register_named(p, advance(p));
}

static bool read_type(token word, type *found) {
    if (is(word, "pred")) {
        *found = (type){'b', 1, false};
        return true;
    }
    char *end;
    long bits = strtol(word.text + 1, &end, 10);
    if (!strchr("busf", *word.text) || bits < 8 || bits > 64)
        return false;
    *found = (type){*word.text, (uint8_t)bits, *end == 'x'};
    return true;
}

typedef struct variable {
    token name;
    unsigned alignment, element, size;
} variable;

static variable take_variable(parser *p) {
    variable found = {.element = 1, .alignment = 8};
    for (type element; *p->now.text == '.';) {
        token word = advance(p);
        if (is(word, ".align"))
            found.alignment = (unsigned)take_number(p);
        else if (read_type((token){word.text + 1, word.length - 1}, &element))
            found.element = element.bits / 8;
    }
    found.name = advance(p);
    found.size = found.element;
    while (accept(p, "[")) {
        found.size *= is(p->now, "]") ? 0 : (unsigned)take_number(p);
        advance(p);
    }
    return found;
}

static unsigned make_room(unsigned *used, variable wanted) {
    unsigned offset = (*used + wanted.alignment - 1) / wanted.alignment * wanted.alignment;
    *used = offset + wanted.size;
    return offset;
}

static int declare_global(parser *p) {
    variable found = take_variable(p);
    char *address = (char *)p->made->globals + make_room(&p->global_bytes, found);
    if (p->global_bytes > GLOBAL_BYTES)
        return refuse(p, found.name);
    name_register(p, found.name, add_register(p, (uintptr_t)address));
    char *bytes = memset(host_address(address), 0, found.size);
    for (; accept(p, "=") || accept(p, ","); bytes += found.element) {
        accept(p, "{");
        uint64_t value = take_number(p);
        memcpy(bytes, &value, found.element);
    }
    skip_past(p, ";");
    return RP_OK;
}

static void declare(parser *p, unsigned *used) {
    variable found = take_variable(p);
    int number = name_register(p, found.name, add_register(p, make_room(used, found)));
    p->dynamic_shared = found.size ? p->dynamic_shared : number;
    skip_past(p, ";");
}

/* Returns how many there are with those before. */
static int take_parameters(parser *p, variable *parameters, int count) {
    if (!accept(p, "("))
        return count;
    for (; count < MAX_OPERANDS && !accept(p, ")"); accept(p, ","))
        parameters[count++] = take_variable(p);
    return count;
}

static int begin_function(parser *p, bool is_kernel) {
    program *made = p->made;
    variable parameters[MAX_OPERANDS];
    int count = take_parameters(p, parameters, 0);
    token name = advance(p);
    count = take_parameters(p, parameters, count);
    if (is_kernel && (made->parameter_count || count > MAX_PARAMETERS))
        return refuse(p, name);
    p->scope = 0;
    int first = find_symbol(p, name, 0)->number;
    if (!first) {
        first = name_register(p, name, add_register(p, UINT32_MAX));
        for (int i = 1; i < FIRST_ARGUMENT + count; i++)
            add_register(p, 0);
    }
    while (p->now.length && !is(p->now, "{") && !is(p->now, ";"))
        advance(p);
    if (is(p->now, ";"))
        return RP_OK;
    p->scope = first;
    p->function = is_kernel ? 0 : first;
    made->first_values[first] = made->length;
    made->entry = is_kernel ? (int)made->length : made->entry;
    for (int i = 0; i < count; i++) {
        int number = name_register(p, parameters[i].name, first + FIRST_ARGUMENT + i);
        if (!is_kernel)
            continue;
        made->first_values[number] = made->parameters[i].offset =
            make_room(&made->local_bytes, parameters[i]);
        made->parameters[made->parameter_count++].size = parameters[i].size;
    }
    return RP_OK;
}

#define QUOTED(name) #name,

static int read_opcode(const parser *p, token whole, instruction *made) {
    static const char *const opcodes[] = {OPCODES(QUOTED)}, *const modifiers[] = {MODIFIERS(QUOTED)};
    static const char *const ignored[] = {"v2",  "v4",   "nc",  "cs",   "cg",  "ca", "L2", "uni",    "sync",
                                          "ftz", "wrap", "cta", "full", "gpu", "gl", "sc", "relaxed"};
    for (const char *at = whole.text, *end = at + whole.length; at < end; at++) {
        token word = {at, (int)strcspn(at, ". \t\n;")};
        int found = at == whole.text ? find_word(word, opcodes, RP_COUNT(opcodes))
                                     : find_word(word, modifiers, RP_COUNT(modifiers));
        if (at == whole.text && found >= 0)
            made->opcode = (opcode)found;
        else if (found >= 0)
            made->modifiers |= UINT64_C(1) << found;
        else if (!read_type(word, made->type.bits ? &made->source_type : &made->type) &&
                 find_word(word, ignored, RP_COUNT(ignored)) < 0)
            return refuse(p, whole);
        at += word.length;
    }
    return HAS(made, red) && !HAS(made, or) ? refuse(p, whole) : RP_OK;
}

static int take_operands(parser *p, instruction *made) {
    for (int depth = 0; p->now.length && !accept(p, ";");) {
        if (accept(p, "{") || accept(p, "(") || accept(p, "[")) {
            depth++;
        } else if (accept(p, "}") || accept(p, ")") || accept(p, "]")) {
            depth--;
        } else if (accept(p, "+")) {
            made->offset = (int64_t)take_number(p);
        } else if (accept(p, ",")) {
            made->results = made->results || depth ? made->results : made->count;
        } else if (is(p->now, "!") || made->count == MAX_OPERANDS) {
            return refuse(p, p->now);
        } else if (!accept(p, "|")) {
            made->operands[made->count++] = take_register(p);
        }
    }
    return RP_OK;
}

static int take_instruction(parser *p) {
    program *all = p->made;
    instruction made = {.line = p->line};
    if (accept(p, "@")) {
        made.is_negated = accept(p, "!");
        made.guard = take_register(p);
    }
    token word = advance(p);
    if (accept(p, ":")) {
        int label = register_named(p, word);
        all->first_values[label] = all->length;
        return RP_OK;
    }
    RP_TRY(read_opcode(p, word, &made));
    bool has_result = is(p->now, "(");
    RP_TRY(take_operands(p, &made));
    if (made.opcode == OP_call && has_result) { /* the function comes first, and its result is an argument */
        int result = made.operands[0];
        made.operands[0] = made.operands[1];
        made.operands[1] = result;
    }
    if (made.opcode == OP_ret) {
        made.opcode = p->function ? OP_bra : OP_exit;
        made.operands[0] = p->function + RETURN_ADDRESS;
    }
    instruction *grown = rp_grow(all->code, all->length, &all->code_room, sizeof made);
    if (!grown)
        return rp_fail_memory(p->error);
    all->code = grown;
    all->code[all->length++] = made;
    return RP_OK;
}

static int skip_kernel(parser *p) {
    skip_past(p, "{");
    for (int depth = 1; depth && p->now.length; advance(p))
        depth += is(p->now, "{") - is(p->now, "}");
    return RP_OK;
}

/* CUDA's headers declare predicates with the names of the compiler's own. */
static void declare_registers(parser *p) {
    if (accept(p, ".pred") && *p->now.text == '%' && *p->at == ';' && p->hidden_count < MAX_OPERANDS) {
        p->hidden[p->hidden_count++] = (symbol){p->now, p->scope, register_named(p, p->now)};
        name_register(p, p->now, add_register(p, 0));
    }
    skip_past(p, ";");
}

static int take_statement(parser *p) {
    if (accept(p, ".entry"))
        return is(p->now, p->kernel) ? begin_function(p, true) : skip_kernel(p);
    if (accept(p, ".func"))
        return begin_function(p, false);
    if (accept(p, ".global") || accept(p, ".const"))
        return declare_global(p);
    for (; p->hidden_count && is(p->now, "}"); p->hidden_count--)
        name_register(p, p->hidden[p->hidden_count - 1].name, p->hidden[p->hidden_count - 1].number);
    if (accept(p, ".shared"))
        declare(p, &p->made->shared_bytes);
    else if (accept(p, ".local") || accept(p, ".param"))
        declare(p, &p->made->local_bytes);
    else if (accept(p, ".reg"))
        declare_registers(p);
    else if (accept(p, ".pragma"))
        skip_past(p, ";");
    else if (accept(p, ".visible") || accept(p, ".extern") || accept(p, ".weak") || accept(p, ";") ||
             accept(p, "{") || accept(p, "}"))
        return RP_OK;
    else if (*p->now.text != '.')
        return take_instruction(p);
    else { /* the target, and line numbers */
        p->at += strcspn(p->at, "\n");
        advance(p);
    }
    return RP_OK;
}

/* The assembler drops what nobody reads, and the kernels count on that for loads that would be out of bounds.
 */
static int drop_unread(program *parsed, rp_error *error) {
    int *readers = calloc(parsed->registers, sizeof *readers);
    if (!readers)
        return rp_fail_memory(error);
    for (const instruction *it = parsed->code; it < parsed->code + parsed->length; it++) {
        readers[it->guard]++;
        for (int i = it->opcode <= OP_ld ? it->results : 0; i < it->count; i++)
            readers[it->operands[i]]++;
    }
    for (size_t place = parsed->length; place--;) {
        instruction *it = &parsed->code[place];
        it->is_dropped = it->opcode <= OP_ld && !HAS(it, volatile);
        for (int i = 0; i < it->results; i++)
            it->is_dropped &= !readers[it->operands[i]];
        for (int i = it->results; it->is_dropped && i < it->count; i++)
            readers[it->operands[i]]--;
    }
    free(readers);
    return RP_OK;
}

int parse_program(const char *text, const char *kernel, program *parsed, rp_error *error) {
    static const char *const own[OWN_REGISTERS] = {
        "",         "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z",
        "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid"};
    *parsed = (program){.globals = allocate_on_device(GLOBAL_BYTES)};
    parser p = {text,          1, kernel, .made = parsed, .symbols = calloc(SYMBOL_PLACES, sizeof(symbol)),
                .error = error};
    int status = p.symbols && parsed->globals ? RP_OK : rp_fail_memory(error);
    for (int i = 0; status == RP_OK && i < OWN_REGISTERS; i++)
        name_register(&p, (token){own[i], (int)strlen(own[i])}, add_register(&p, 0));
    for (advance(&p); status == RP_OK && p.now.length;)
        status = take_statement(&p);
    if (status == RP_OK && p.dynamic_shared)
        parsed->first_values[p.dynamic_shared] = parsed->shared_bytes = (parsed->shared_bytes + 15) & ~15u;
    free(p.symbols);
    return status == RP_OK ? drop_unread(parsed, error) : status;
}

void free_program(program *parsed) {
    release(parsed->globals);
    free(parsed->code);
    free(parsed->first_values);
}
