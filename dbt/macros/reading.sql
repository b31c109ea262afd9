{# For the models that read a history. #}

{# The type of the rows of a ref() or source(), to cast a row to that has come through a CTE or a subquery. Under --empty
   and --sample the ref itself is a subquery. In a unit test it is a CTE that has only the table's name, so the table is
   looked for, first in this target's schemas. #}
{% macro row_type(relation) %}
  {% if not execute or not relation.is_cte %}{{ return(relation.render()) }}{% endif %}
  {% set name = relation.identifier[api.Relation.add_ephemeral_prefix('') | length:] %}
  {% set statement %}
    SELECT format('%I.%I', nspname, relname)
    FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE tgname = 'zipper_settings' AND relname = {{ zipper.literal(name) }}
    ORDER BY NOT starts_with(nspname, {{ zipper.literal(target.schema) }}), nspname
  {% endset %}
  {% set rows = zipper.query(statement) %}
  {% if not rows %}{% do zipper.refuse('there is no tracked table "' ~ name ~ '". Build it before the unit test.') %}{% endif %}
  {{ return(rows[0][0]) }}
{% endmacro %}
