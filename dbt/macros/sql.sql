{# Spelling and running SQL. A value of the config reaches a statement only through literal() or identifier(), except
   for an expression in a snapshot's unique_key. #}

{# Reads the same whatever standard_conforming_strings is. A list becomes an array. #}
{% macro literal(value) %}
  {% if value is sequence and value is not string %}
    {% set items = [] %}
    {% for item in value %}{% do items.append(zipper.literal(item)) %}{% endfor %}
    {{ return('ARRAY[' ~ items | join(', ') ~ ']::text[]') }}
  {% endif %}
  {{ return("E'" ~ (value | string).replace('\\', '\\\\').replace("'", "''") ~ "'") }}
{% endmacro %}


{% macro identifier(name) %}
  {{ return('"' ~ name.replace('"', '""') ~ '"') }}
{% endmacro %}


{% macro identifiers(names) %}
  {% set quoted = [] %}
  {% for name in names %}{% do quoted.append(zipper.identifier(name)) %}{% endfor %}
  {{ return(quoted | join(', ')) }}
{% endmacro %}


{% macro regclass(relation) %}
  {{ return('to_regclass(' ~ zipper.literal(relation | string) ~ ')') }}
{% endmacro %}


{% macro function_call(extension, function, relations, named={}) %}
  {% set arguments = [] %}
  {% for relation in relations %}{% do arguments.append(zipper.literal(relation | string) ~ '::regclass') %}{% endfor %}
  {% for name, value in named.items() %}
    {% do arguments.append(zipper.identifier(name) ~ ' => ' ~ zipper.literal(value)) %}
  {% endfor %}
  {{ return(extension ~ '.' ~ function ~ '(' ~ arguments | join(', ') ~ ')') }}
{% endmacro %}


{# Returns the cursor. dbt itself shows none of the server's notices, and zipper's tell of rows that were cut short or set
   aside. #}
{% macro run(statement) %}
  {% set connection, cursor = adapter.add_query(statement) %}
  {% for notice in connection.handle.notices %}
    {% if notice.startswith('WARNING') %}
      {% do exceptions.warn(this ~ ': ' ~ notice | trim) %}
    {% else %}
      {% do log(this ~ ': ' ~ notice | trim, info=true) %}
    {% endif %}
  {% endfor %}
  {% do connection.handle.notices.clear() %}
  {{ return(cursor) }}
{% endmacro %}


{% macro query(statement) %}
  {{ return(zipper.run(statement).fetchall()) }}
{% endmacro %}


{% macro refuse(message) %}
  {% do exceptions.raise_compiler_error('zipper: ' ~ message) %}
{% endmacro %}
