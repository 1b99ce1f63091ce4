(method name: (_) @name parameters: (_)? @parameters) @function
(singleton_method name: (_) @name parameters: (_)? @parameters) @function
(class name: [(constant) @name (scope_resolution name: (constant) @name)]) @class
(module name: [(constant) @name (scope_resolution name: (constant) @name)]) @module

(call method: (identifier) @call)
; A call with no receiver and no arguments reads like a variable.
(body_statement (identifier) @call)
(superclass [(constant) @base (scope_resolution name: (constant) @base)])
(constant) @use
